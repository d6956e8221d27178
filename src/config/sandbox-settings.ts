import * as z from 'zod/mini';

/** Loopback is opened one port at a time. */
const HOST = /^(?!(localhost|127\.0\.0\.1)$)(\*\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?$/i;

const host = z
  .string()
  .check(z.regex(HOST, 'Expected a host such as example.com, *.example.com or localhost:5432'));

/** The `sandbox` key of the settings. Both lists add to what the sandbox allows by itself. */
export const sandboxSettingsSchema = z.object({
  allowedHosts: z.optional(z.array(host)),
  writablePaths: z.optional(z.array(z.string().check(z.minLength(1, 'Expected a path')))),
});
