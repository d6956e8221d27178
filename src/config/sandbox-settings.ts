import * as z from 'zod/mini';

const HOST = /^(\*\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?$/;

const host = z
  .string()
  .check(z.regex(HOST, 'Expected a host such as example.com, *.example.com or localhost:5432'));

/** The `sandbox` key of the settings. Both lists add to what the sandbox allows by itself. */
export const sandboxSettingsSchema = z.object({
  allowedHosts: z.optional(z.array(host)),
  writablePaths: z.optional(z.array(z.string().check(z.minLength(1, 'Expected a path')))),
});

export type SandboxSettings = z.infer<typeof sandboxSettingsSchema>;
