/** What is sealed in a push or a handshake. Every string may hold untrusted text. */
import * as z from 'zod/mini';

const text = z.optional(z.string());

const actionSchema = z.object({
  toolName: z.string(),
  /** Such as "Patch File". */
  title: z.string(),
  /** A path, a pattern or a command, in one line. */
  subject: z.string(),
  command: text,
  /** A unified diff. */
  diff: text,
  /** Plain text: such as an MCP tool's arguments. */
  details: text,
  /** Not shown whole, or not the phone's to approve. A request for it can only be denied. */
  partial: z.optional(z.literal(true)),
});

const requestSchema = z.object({
  id: z.string(),
  /** The stream of the process that asks, to which the answer is addressed. */
  origin: z.string(),
  chatId: z.string(),
  /** The chat's title and folder, for a notification. */
  chatName: z.string(),
  callId: z.string(),
  action: actionSchema,
  reason: text,
  risk: z.enum(['low', 'medium', 'high']),
});

/**
 * A request too large for a push comes as a `partial` excerpt. A pushed stream is named after its request, so a
 * closing that overtakes the request makes that a replay.
 */
export const pushPayloadSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('request'), request: requestSchema }),
  z.object({ type: z.literal('closed'), requestId: z.string() }),
  /** A chat asks what no button can answer, or its turn has ended. A question's `closed` names its `id`. */
  z.object({
    type: z.literal('news'),
    id: z.string(),
    chatId: z.string(),
    chatName: z.string(),
    about: z.enum(['question', 'done', 'failed']),
    /** The start of the question, the reply or the failure. It may be empty. */
    text: z.string(),
  }),
]);

/** Each side's last message in a handshake, which proves that it holds the key. */
export const greetingSchema = z.object({
  type: z.literal('greeting'),
  name: z.string().check(z.maxLength(200)),
});

export type Action = z.infer<typeof actionSchema>;
export type ApprovalRequest = z.infer<typeof requestSchema>;
export type PushPayload = z.infer<typeof pushPayloadSchema>;
export type Decision = 'approve' | 'deny';
