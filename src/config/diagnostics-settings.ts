import * as z from 'zod/mini';

export const KNOWN_LANGUAGES = ['typescript', 'python', 'go', 'rust', 'c'] as const;

const values = z.optional(z.record(z.string(), z.unknown()));

const languageServerSchema = z.object({
  enabled: z.optional(z.boolean()),
  command: z.optional(z.string().check(z.minLength(1))),
  args: z.optional(z.array(z.string())),
  extensions: z.optional(z.array(z.string())),
  env: z.optional(z.record(z.string(), z.string())),
  initializationOptions: values,
  /** What the server is told when it asks for its configuration. */
  settings: values,
});

/** By language. One that is not known has no defaults to fall back on. */
export const languageServersSchema = z.record(z.string(), languageServerSchema).check(({ value, issues }) => {
  for (const [name, server] of Object.entries(value)) {
    if (server.enabled === false || KNOWN_LANGUAGES.some((known) => known === name)) {
      continue;
    }

    if (server.command === undefined) {
      issues.push({ code: 'invalid_type', expected: 'string', input: undefined, path: [name, 'command'] });
    }

    if (server.extensions === undefined) {
      issues.push({ code: 'invalid_type', expected: 'array', input: undefined, path: [name, 'extensions'] });
    }
  }
});

export type LanguageServerSettings = z.infer<typeof languageServerSchema>;
