/** The entries of a chat's log, one JSON object a line. Everything else about a chat is derived from them. */
import * as z from 'zod/mini';
import { MODES } from './chat.ts';
import { messageSchema, toolSpecSchema, usageSchema } from './messages.ts';

export const LOG_VERSION = 1;

/** Made at its first use, since a new chat reads no log. */
export const logEntrySchema = z.lazy(() => {
  const chatSettings = z.object({
    provider: z.string(),
    model: z.string(),
    /** Nobody named the model, so a successor may take its place. */
    isDefaultModel: z.optional(z.boolean()),
    /** Only an address given for one run, which no settings file would bring back. */
    baseUrl: z.optional(z.string()),
    mode: z.enum(MODES),
    workspace: z.string(),
    /** The folder that `workspace` is a copy of, for a chat in a worktree. */
    origin: z.optional(z.string()),
  });

  /** One request. Its cost is fixed when it is made, since prices change. */
  const usageEntry = z.object({
    type: z.literal('usage'),
    at: z.string(),
    /** `chat` for a reply in the conversation, else what asked: `guard`, `router`, `compaction`. */
    purpose: z.string(),
    provider: z.string(),
    model: z.string(),
    effort: z.optional(z.string()),
    usage: usageSchema,
    /** Stands in for `usage`, which is then zero, when the provider gave no final count. `cost` follows from it. */
    estimate: z.optional(usageSchema),
    /** In dollars, or `null` when unknown. */
    cost: z.nullable(z.number()),
    savings: z.nullable(z.number()),
  });

  /** What takes the place of the older messages. */
  const summary = z.object({
    /** How many messages at the end of the conversation stay. */
    kept: z.int(),
    /** As the model wrote it. */
    text: z.string(),
    /** What the user typed, oldest first. */
    quotes: z.array(z.object({ text: z.string(), steering: z.optional(z.literal(true)) })),
    /** The task list and the active skills, by heading. */
    carried: z.record(z.string(), z.string()),
    /** All of these as the model reads them, so that a later version resumes with the same bytes. */
    note: z.string(),
  });

  const compaction = z.object({
    type: z.literal('compaction'),
    cause: z.enum(['size', 'overflow', 'command']),
    /** It only saves money, so the system prompt stays, and so does the reasoning before the first blank. */
    forCost: z.optional(z.literal(true)),
    /** What the model reads in place of these calls' results. */
    blanks: z.array(z.object({ callId: z.string(), text: z.string() })),
    summary: z.optional(summary),
  });

  return z.discriminatedUnion('type', [
    z.object({
      type: z.literal('header'),
      version: z.int(),
      id: z.string(),
      forkedFrom: z.optional(z.string()),
    }),
    z.object({ type: z.literal('settings'), settings: chatSettings }),
    /** What every request starts with. A second one breaks the provider's cache, and says why. */
    z.object({
      type: z.literal('prefix'),
      reason: z.enum(['start', 'tools', 'compaction']),
      system: z.string(),
      tools: z.array(toolSpecSchema),
    }),
    /** The facts that the model has been told so far, such as the date and mode. */
    z.object({ type: z.literal('situation'), facts: z.record(z.string(), z.string()) }),
    z.object({ type: z.literal('message'), message: messageSchema }),
    /** Written before a call that changes something runs, so that a crash cannot hide that it did. */
    z.object({ type: z.literal('call_start'), callId: z.string() }),
    usageEntry,
    /** The workspace's store knows this turn by `id`. Written before the turn's first change. */
    z.object({ type: z.literal('checkpoint'), id: z.string() }),
    /** The turn changed nothing after all. */
    z.object({ type: z.literal('checkpoint_dropped'), id: z.string() }),
    /** The user's message with this number, counted from 1, leaves the conversation with all that followed it. */
    z.object({ type: z.literal('rewind'), turn: z.int() }),
    compaction,
    /** The latest compaction that still stands is taken back. */
    z.object({ type: z.literal('compaction_undone') }),
    /** A provider refused these images, so they are no longer sent to it. Each key names the model and a hash. */
    z.object({ type: z.literal('images_refused'), images: z.array(z.string()) }),
    z.object({ type: z.literal('title'), title: z.string() }),
    /** UltraMemory has read this many of the log's messages. */
    z.object({ type: z.literal('memory_scan'), at: z.string(), messages: z.int() }),
    /** The user has been told of the damage above this line. */
    z.object({ type: z.literal('repair') }),
  ]);
});

type EntryOf<Type> = Extract<LogEntry, { type: Type }>;

export type LogEntry = z.infer<typeof logEntrySchema>;
export type ChatSettings = EntryOf<'settings'>['settings'];
export type Compaction = EntryOf<'compaction'>;
export type Summary = NonNullable<Compaction['summary']>;
export type UsageEntry = EntryOf<'usage'>;
