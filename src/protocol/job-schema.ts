import * as z from 'zod/mini';

/** A background command or a terminal, as clients see it. */
export const jobSchema = z.object({
  /** What `/jobs` calls it. Each open chat counts from 1. */
  number: z.number(),
  /** What the model calls it. */
  sessionId: z.string(),
  kind: z.enum(['command', 'terminal']),
  /** Its first line, with secrets hidden. */
  command: z.string(),
  /** An ISO time, like `endedAt`. */
  startedAt: z.string(),
  /** `stopped`: ended by the user or by a signal. */
  state: z.enum(['running', 'exited', 'stopped']),
  endedAt: z.optional(z.string()),
  exitCode: z.optional(z.number()),
});
