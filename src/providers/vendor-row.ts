/** A vendor as a user adds one in the config. */
import * as z from 'zod/mini';

const flag = z.optional(z.boolean());

/** Where a Chat Completions server departs from OpenAI's rules. */
const quirksSchema = z.strictObject({
  /**
   * How reasoning goes back: as `reasoning_content` on every assistant message, as thinking chunks in the
   * content, as `reasoning_details`, or not at all. Without this, it goes back in the field that it came in.
   */
  reasoningEcho: z.optional(z.enum(['always', 'chunks', 'details', 'never'])),
  /** Effort goes in `reasoning.effort`, for any model, instead of `reasoning_effort`. */
  nestedEffort: flag,
  /** Models whose ids begin with one of these are sent no effort. */
  noEffortFor: z.optional(z.array(z.string())),
  noStreamOptions: flag,
  /** A call id must be nine letters or digits. */
  shortCallIds: flag,
  noUserAfterTool: flag,
  /** Calls carry Gemini's thought signatures. */
  signedCalls: flag,
  /** Claude models cache only what is marked. */
  claudeCacheMarkers: flag,
  /** The server never leaves think tags or tool calls in the text, so the text is not searched for them. */
  cleanText: flag,
  /** Fields that every request carries, such as a vendor's own switch for thinking. */
  extraBody: z.optional(z.record(z.string(), z.unknown())),
  /** The header that carries the chat's id, so that its requests meet the same cache. */
  sessionHeader: z.optional(z.string().check(z.regex(/^[\w-]+$/))),
  /** The chat's id goes in `prompt_cache_key`. */
  cacheKey: flag,
  /** A 400 with no body means that the prompt is too long. */
  silentOverflow: flag,
});

export const vendorRowSchema = z.object({
  name: z.optional(z.string().check(z.minLength(1))),
  wire: z._default(
    z.enum(['chat-completions', 'responses', 'anthropic', 'gemini', 'ollama']),
    'chat-completions',
  ),
  baseUrl: z.string().check(z.minLength(1)),
  keyVariable: z.optional(z.string().check(z.regex(/^[A-Za-z_]\w*$/))),
  models: z._default(z.array(z.string()), []),
  quirks: z.optional(quirksSchema),
});

export type Quirks = z.infer<typeof quirksSchema>;
