import * as z from 'zod/mini';

const MAX_TIMEOUT_SECONDS = 24 * 60 * 60;

/** A matcher must match a tool's whole name. */
export function matcherPattern(matcher = ''): RegExp {
  return new RegExp(['', '*'].includes(matcher.trim()) ? '' : `^(?:${matcher.trim()})$`, 'i');
}

function isMatcher(matcher: string): boolean {
  try {
    return Boolean(matcherPattern(matcher));
  } catch {
    return false;
  }
}

const hookFields = {
  command: z.string().check(z.minLength(1)),
  /** In seconds. */
  timeout: z.optional(z.number().check(z.positive(), z.maximum(MAX_TIMEOUT_SECONDS))),
};

/** A misspelled key is an error, since it could switch off a guard. */
function only<Shape extends z.core.$ZodShape>(shape: Shape): z.ZodMiniObject<Shape> {
  const known = Object.keys(shape);

  return z.looseObject(shape).check(({ value, issues }) => {
    for (const key of Object.keys(value).filter((name) => !known.includes(name))) {
      issues.push({ code: 'invalid_value', values: known, input: key, path: [key] });
    }
  });
}

const toolHook = only({
  ...hookFields,
  matcher: z.optional(z.stringFormat('matcher', isMatcher, 'Expected a regular expression')),
});

export const hookSettingsSchema = only({
  beforeTool: z.optional(z.array(toolHook)),
  afterTool: z.optional(z.array(toolHook)),
  turnEnd: z.optional(z.array(only(hookFields))),
});

export type Hook = z.infer<typeof toolHook>;
export type HookEvent = keyof z.infer<typeof hookSettingsSchema>;
