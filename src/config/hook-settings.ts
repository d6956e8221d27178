import * as z from 'zod/mini';
import { tryOr } from '../platform/fallback.ts';

export const MAX_TIMEOUT_SECONDS = 24 * 60 * 60;

/** A rule's spelling, as in `Bash(git push *)`. As a regular expression it would match no name. */
const WITH_ARGUMENTS = /\b(Bash|Read|Edit|Write|WebFetch)\(|\w\([\w./~-]+( |:)/;

/** No tool's name holds a space or a comma, so both part names, and `*` after a name's letters is a wildcard. */
function expressionOf(matcher: string): string {
  return matcher
    .replace(/\btool\s*:\s*|\p{Cf}/giu, '')
    .trim()
    .replace(/^\/(.+)\/i?$/, '$1')
    .replace(/(?<=\()\s+|\s+(?=\))/g, '')
    .replace(/[\s,|]+(?![\d,]*\})/g, '|')
    .replace(/(?<![.)\]}]|\\\w)\*/g, '.*');
}

/** A matcher must match a tool's whole name. */
export function matcherPattern(matcher = ''): RegExp {
  return new RegExp(`^(?:${expressionOf(matcher) || '.*'})$`, 'i');
}

/** The parts of a matcher that should each match some tool. */
export function matcherChoices(matcher = ''): string[] {
  const expression = expressionOf(matcher);

  return (/[([\\]/.test(expression) ? [expression] : expression.split('|')).filter(Boolean);
}

function isMatcher(matcher: string): boolean {
  return !WITH_ARGUMENTS.test(matcher) && tryOr(() => Boolean(matcherPattern(matcher)), false);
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

const matchedHook = only({
  ...hookFields,
  matcher: z.optional(
    z.stringFormat(
      'matcher',
      isMatcher,
      "Expected a regular expression for a tool's name, with no arguments",
    ),
  ),
});

const matchedHooks = z.optional(z.array(matchedHook));
const plainHooks = z.optional(z.array(only(hookFields)));

export const hookSettingsSchema = only({
  beforeTool: matchedHooks,
  afterTool: matchedHooks,
  beforePrompt: plainHooks,
  turnEnd: plainHooks,
  subAgentEnd: matchedHooks,
  chatStart: matchedHooks,
  chatEnd: matchedHooks,
  beforeCompact: matchedHooks,
  notification: matchedHooks,
});

export type HookEvent = keyof z.infer<typeof hookSettingsSchema>;

export const CLAUDE_EVENTS: Readonly<Record<HookEvent, string>> = {
  beforeTool: 'PreToolUse',
  afterTool: 'PostToolUse',
  beforePrompt: 'UserPromptSubmit',
  turnEnd: 'Stop',
  subAgentEnd: 'SubagentStop',
  chatStart: 'SessionStart',
  chatEnd: 'SessionEnd',
  beforeCompact: 'PreCompact',
  notification: 'Notification',
};

export const HOOK_EVENTS = Object.keys(CLAUDE_EVENTS) as HookEvent[];

/** What only a hook written for Claude Code has. */
export interface ClaudeTerms {
  /** Such as `CLAUDE_PLUGIN_ROOT`. */
  env: Record<string, string>;
  /** With these, `command` is a program, and no shell reads either. */
  args?: string[];
  /** A permission rule, such as `Bash(git *)`, that the call must match. */
  condition?: string;
  /** Nothing waits for it, so it decides nothing. */
  isAsync?: boolean;
  /** After a tool: it runs when the call failed, and the others when it did not. */
  onFailure?: boolean;
}

export type Hook = z.infer<typeof matchedHook> & {
  /** For a hook from a folder above the workspace: the way up to it, such as `..`. */
  folder?: string;
  /** Set for a hook that is run and understood as Claude Code would. */
  claude?: ClaudeTerms;
};

export type HooksByEvent = Partial<Record<HookEvent, Hook[]>>;
