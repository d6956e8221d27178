/** Turns the `hooks` of a Claude Code settings file or plugin into hooks of ours. */

import * as z from 'zod/mini';
import { tryOr } from '../platform/fallback.ts';
import { isRecord } from '../platform/records.ts';
import {
  CLAUDE_EVENTS,
  HOOK_EVENTS,
  type Hook,
  type HooksByEvent,
  MAX_TIMEOUT_SECONDS,
} from './hook-settings.ts';

const groupSchema = z.object({ matcher: z.nullish(z.string()), hooks: z.array(z.unknown()) });

const commandSchema = z.object({
  command: z.string().check(z.minLength(1)),
  args: z.optional(z.array(z.string())),
  timeout: z.optional(z.number().check(z.positive())),
  if: z.optional(z.string()),
  async: z.optional(z.boolean()),
  asyncRewake: z.optional(z.boolean()),
  shell: z.optional(z.literal('bash')),
});

export interface HookPlace {
  /** The way up from the workspace to the folder that holds `.claude`, such as `..`. */
  folder?: string;
  /** For a plugin: `CLAUDE_PLUGIN_ROOT`, and any more variables. */
  env?: Record<string, string>;
}

export interface ClaudeHooks {
  hooks: HooksByEvent;
  /** What will not run, such as `PermissionRequest` or `Stop (type "prompt")`. */
  unsupported: string[];
}

/** Plain names, parted by `|` or commas, must be equal. Anything else is a regular expression, found anywhere. */
export function claudeMatcherPattern(matcher = ''): RegExp {
  if (matcher.trim() === '' || matcher === '*') {
    return /^/;
  }

  return /^[\w\s|,-]+$/.test(matcher)
    ? new RegExp(`^(?:${matcher.trim().replace(/\s*[|,]\s*/g, '|')})$`)
    : new RegExp(matcher);
}

/** A text says why the entry cannot be used. */
function hookOf(entry: unknown, matcher: string | undefined, { folder, env = {} }: HookPlace): Hook | string {
  if (isRecord(entry) && entry.type !== undefined && entry.type !== 'command') {
    return `type ${JSON.stringify(entry.type)}`;
  }

  const { data, error } = commandSchema.safeParse(entry);

  if (!data) {
    return `invalid "${String(error.issues[0]?.path[0] ?? 'hooks')}"`;
  }

  return {
    command: data.command,
    matcher,
    timeout: data.timeout && Math.min(data.timeout, MAX_TIMEOUT_SECONDS),
    folder,
    claude: { env, args: data.args, condition: data.if, isAsync: data.async || data.asyncRewake },
  };
}

function hooksIn(group: unknown, place: HookPlace): (Hook | string)[] {
  const { data } = groupSchema.safeParse(group);
  const matcher = data?.matcher ?? undefined;

  if (!data) {
    return ['no list of "hooks"'];
  }

  return tryOr(() => claudeMatcherPattern(matcher), undefined)
    ? data.hooks.map((entry) => hookOf(entry, matcher, place))
    : [`invalid matcher ${JSON.stringify(matcher)}`];
}

/** Never throws. `value` is what the file has under `hooks`. */
export function readClaudeHooks(value: unknown, place: HookPlace = {}): ClaudeHooks {
  const hooks: HooksByEvent = {};
  const unsupported = isRecord(value) || value == null ? [] : ['"hooks" is not an object'];

  for (const [name, groups] of Object.entries(isRecord(value) ? value : {})) {
    const onFailure = name === 'PostToolUseFailure';
    const event = onFailure ? 'afterTool' : HOOK_EVENTS.find((ours) => CLAUDE_EVENTS[ours] === name);
    const found = [groups].flat().flatMap((group) => hooksIn(group, place));

    if (event) {
      const usable = found.filter((hook) => typeof hook !== 'string');
      const marked = usable.map((hook) => ({
        ...hook,
        claude: hook.claude && { ...hook.claude, onFailure },
      }));

      hooks[event] = [...(hooks[event] ?? []), ...(onFailure ? marked : usable)];
      unsupported.push(...found.flatMap((fault) => (typeof fault === 'string' ? `${name} (${fault})` : [])));
    } else if (found.length > 0) {
      unsupported.push(name);
    }
  }

  return { hooks, unsupported: [...new Set(unsupported)] };
}
