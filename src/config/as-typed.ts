/** Takes values as people type them, where only one thing can be meant. */
import type * as z from 'zod/mini';

const NUMBER = /^-?\d+(\.\d+)?$/;

/** Text that is copied from a web page has these between its words. */
export function withPlainSpaces(text: string): string {
  return text.replace(/[\u00a0\u202f]/g, ' ');
}

/** What a text stands for where the schema wants a number, a boolean or one of some words. */
function meaningOf(typed: string, issue: z.core.$ZodIssue): unknown {
  const text = typed.normalize('NFKC').trim().toLowerCase();

  if (issue.code === 'invalid_value') {
    return issue.values.find((value) => String(value).toLowerCase() === text);
  }

  const expected = issue.code === 'invalid_type' ? issue.expected : undefined;

  if (expected === 'number' && NUMBER.test(text)) {
    return Number(text);
  }

  return expected === 'boolean' && /^(true|false)$/.test(text) ? text === 'true' : undefined;
}

/** Like `safeParse`, but `"100"`, `"true"` and `"Dark"` pass for what they mean. It changes `value` to that end. */
export function parseAsTyped<Value>(
  schema: z.ZodMiniType<Value>,
  value: unknown,
): z.core.util.SafeParseResult<Value> {
  const result = schema.safeParse(value);

  for (const issue of result.error?.issues ?? []) {
    const key = issue.path.at(-1) ?? '';
    const parent = Object(issue.path.slice(0, -1).reduce((inner, step) => Object(inner)[step], value));

    if (typeof parent[key] === 'string') {
      parent[key] = meaningOf(parent[key], issue) ?? parent[key];
    }
  }

  return result.success ? result : schema.safeParse(value);
}
