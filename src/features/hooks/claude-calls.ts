/** A call of ours as the calls that Claude Code would show its hooks, and which hooks are for them. */

import { isAbsolute, join, relative } from 'node:path';
import ignore from 'ignore';
import type { Turn, WatchedCall } from '../../agent/turn.ts';
import { claudeMatcherPattern } from '../../config/claude-hooks.ts';
import type { Hook } from '../../config/hook-settings.ts';
import { readRule } from '../../config/rules.ts';
import { argumentsOf, type Task } from '../../protocol/messages.ts';
import { fromClaudeCall, toClaudeCalls } from '../../tools/dialects/claude-calls.ts';
import type { Arguments } from '../../tools/dialects/shape.ts';
import { commandOf, innerArguments } from './call-facts.ts';

export interface ClaudeCall {
  name: string;
  input: Arguments;
  /** Our call's arguments, once a hook has changed `input`. Absent where that cannot be carried over. */
  revise?(input: Arguments, args: Arguments): Arguments;
}

/** The tools that only hooks know by Claude Code's names, with our name for each of its arguments. */
const RENAMED: Record<string, [name: string, parameters: Record<string, string>]> = {
  fetch_url: ['WebFetch', { url: 'url' }],
  duck_duck_go: ['WebSearch', { query: 'query' }],
  duck_duck_go_scrape: ['WebSearch', { query: 'query' }],
  delegate_task: ['Agent', { prompt: 'task', subagent_type: 'agentType' }],
  activate_skill: ['Skill', { skill: 'skillName' }],
};

/** A matcher may use a tool's earlier name. */
const EARLIER_NAMES: Record<string, string> = { Agent: 'Task' };
const TODO_STATES = { pending: 'pending', doing: 'in_progress', done: 'completed' };

function renamed([name, parameters]: [string, Record<string, string>], args: Arguments): ClaudeCall {
  const pairs = Object.entries(parameters);

  return {
    name,
    input: Object.fromEntries(pairs.map(([theirs, ours]) => [theirs, args[ours]])),
    revise: (input) => ({
      ...args,
      ...Object.fromEntries(pairs.map(([theirs, ours]) => [ours, input[theirs]])),
    }),
  };
}

/** A patch is shown as one `Edit` for each of its edits. */
function shaped({ name, args }: { name: string; args: Arguments }, index: number): ClaudeCall {
  function revise(input: Arguments, current: Arguments): Arguments {
    const { edits, ...rest } = fromClaudeCall({ name, args: input }).args;
    const before = fromClaudeCall({ name, args }).args;
    // What Claude Code has no word for, such as a command's folder, stays.
    const kept = Object.fromEntries(Object.entries(current).filter(([key]) => !(key in before)));

    return Array.isArray(edits) && Array.isArray(current.edits)
      ? { ...kept, ...rest, edits: current.edits.with(index, edits[0]) }
      : { ...kept, ...rest };
  }

  return { name, input: args, revise };
}

/** What any other tool would write is shown as an edit of each file, so that no guard of files is passed by. */
function editsOf({ prepared }: WatchedCall, name: string): ClaudeCall[] {
  return prepared.effects.flatMap((effect): ClaudeCall[] => {
    if (effect.kind !== 'write') {
      return [];
    }

    const change = prepared.changes?.find(({ path }) => path === effect.path);
    const { before, after = '' } = change ?? {};

    return name === 'Write' || (change && before === undefined)
      ? [{ name: 'Write', input: { file_path: effect.path, content: after } }]
      : [
          {
            name: 'Edit',
            input: {
              file_path: effect.path,
              old_string: before ?? '',
              new_string: after,
              replace_all: false,
            },
          },
        ];
  });
}

export function claudeCallsOf(turn: Turn, call: WatchedCall): ClaudeCall[] {
  const { name, prepared } = call;
  const args = argumentsOf(call) ?? {};
  const outside = prepared.effects.find((effect) => effect.kind === 'undeclared');
  const known = Object.hasOwn(RENAMED, name) && RENAMED[name];

  if (prepared.parts) {
    return prepared.parts.flatMap((part) => {
      const hasNoEdits = Array.isArray(part.args.edits) && part.args.edits.length === 0;
      const args = hasNoEdits ? { ...part.args, edits: [{ oldText: '', newText: '' }] } : part.args;

      return toClaudeCalls({ name: part.name, args }, turn.workspace.root).map((each) => ({
        name: each.name,
        input: each.args,
      }));
    });
  }

  if (outside?.fullName) {
    return name === 'call_mcp_tool'
      ? [
          {
            name: outside.fullName,
            input: { ...innerArguments(args.arguments) },
            revise: (input) => ({ ...args, arguments: input }),
          },
        ]
      : [{ name: outside.fullName, input: args, revise: (input) => input }];
  }

  if (known) {
    return [renamed(known, args)];
  }

  if (name === 'update_tasks') {
    const todos = (args.tasks as Task[]).map(({ text, status }) => ({
      content: text,
      activeForm: text,
      status: TODO_STATES[status],
    }));

    return [{ name: 'TodoWrite', input: { todos } }];
  }

  const calls = toClaudeCalls({ name, args }, turn.workspace.root);
  const command = commandOf(turn, prepared.effects);

  if (calls.some((each) => each.name !== name)) {
    return calls.map(shaped);
  }

  return [
    ...(command === undefined ? [] : [{ name: 'Bash', input: { command } }]),
    ...editsOf(call, call.standsFor ? 'Write' : 'Edit'),
    ...(command === undefined && !prepared.effects.some(({ kind }) => kind === 'write')
      ? [{ name, input: args, revise: (input: Arguments): Arguments => input }]
      : []),
  ];
}

/** As in Claude Code's rules: `//` starts an absolute path and `~/` the home folder. The rest is as in `.gitignore`. */
function matchesPath(pattern: string, path: string, project: string, home: string): boolean {
  const [, start = '', rest = ''] = /^(\/\/|~\/|\.\/)?(.*)$/s.exec(pattern) ?? [];
  const name = relative({ '//': '/', '~/': home }[start] ?? project, path);

  return (
    name !== '' &&
    !/^\.\.([\\/]|$)/.test(name) &&
    !isAbsolute(name) &&
    ignore()
      .add(start ? `/${rest}` : rest)
      .ignores(name)
  );
}

/** A hook's `if` is a permission rule. Where it cannot be told whether the call matches, the hook runs. */
async function meets(turn: Turn, hook: Hook, { name, input }: ClaudeCall): Promise<boolean> {
  const condition = hook.claude?.condition?.trim() ?? '';
  const [, tool = condition, detail] = /^([\w*-]+)\((.*)\)$/s.exec(condition) ?? [];
  const { root, home } = turn.workspace;
  const names = [name, EARLIER_NAMES[name], name === 'Write' && 'Edit'];

  if (!condition) {
    return true;
  }

  if (!names.includes(tool) && !(tool.startsWith('mcp__') && name.startsWith(tool.replace(/\*$/, '')))) {
    return false;
  }

  if (!detail || detail === '*') {
    return true;
  }

  if (typeof input.file_path === 'string') {
    return matchesPath(detail, input.file_path, join(root, hook.folder ?? '.'), home);
  }

  if (name === 'WebFetch') {
    const [rule] = readRule(condition, 'deny');
    const host = URL.parse(String(input.url))?.hostname ?? '';

    return rule?.kind !== 'host' || `.${host}`.endsWith(`.${rule.url.hostname}`);
  }

  if (name !== 'Bash') {
    return !(input.subagent_type ?? input.skill) || [input.subagent_type, input.skill].includes(detail);
  }

  const { analyse } = await import('../../permissions/shell/analysis/analyse.ts');
  const { checkDenyRules } = await import('../../permissions/rules.ts');
  const line = String(input.command);
  const { rule, doubt } = checkDenyRules(
    { deny: [condition] },
    line,
    analyse(line, root, turn.workspace).parts,
  );

  return rule !== undefined || doubt !== undefined;
}

export async function isFor(turn: Turn, hook: Hook, call: ClaudeCall): Promise<boolean> {
  const pattern = claudeMatcherPattern(hook.matcher);

  return (
    [call.name, EARLIER_NAMES[call.name]].some((name) => name && pattern.test(name)) &&
    meets(turn, hook, call).catch(() => true)
  );
}
