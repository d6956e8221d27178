import * as z from 'zod/mini';
import { optionalCount, optionalText } from '../../tools/parameters.ts';

export const BROWSER_TOOL = { name: 'browser', action: 'Browser' };

/** Models send a ref or an amount as a number. Empty text is kept, since typing it clears a field. */
function textOrNumber(): z.ZodMiniOptional<z.ZodMiniType<string | undefined>> {
  const mended = z.transform((value) => (typeof value === 'number' ? String(value) : (value ?? undefined)));

  return z.optional(z.pipe(mended, z.optional(z.string())));
}

export const browserSchema = z.object({
  action: z.enum([
    'open',
    'read',
    'click',
    'hover',
    'type',
    'press',
    'wait',
    'back',
    'resize',
    'screenshot',
    'close',
  ]),
  url: optionalText(),
  target: textOrNumber().check(z.describe('A ref such as e3, exact text, or CSS selector')),
  text: textOrNumber(),
  dialog: optionalText().check(z.describe('"dismiss", or a prompt\'s answer')),
  width: optionalCount(),
  height: optionalCount(),
  offset: optionalCount(),
});

export type BrowserArguments = z.infer<typeof browserSchema>;
