/** Which calls one of our own hooks is for, and what it is told of them. */

import type { Turn, WatchedCall } from '../../agent/turn.ts';
import { type Hook, matcherPattern } from '../../config/hook-settings.ts';
import { aliasesOf, COMMAND_TOOL } from '../../config/tool-names.ts';
import { type Effect, runsCommand } from '../../permissions/effects.ts';
import { argumentsOf } from '../../protocol/messages.ts';

export type CallFacts = Record<string, unknown> & { paths: string[] };

/** The call's own name comes first. An outside tool may be called through another, so its effect has its name. */
function namesOf({ name, standsFor = name, prepared: { effects } }: WatchedCall): string[] {
  const tools = [name, standsFor, ...(effects.some(runsCommand) ? [COMMAND_TOOL] : [])];
  const outside = effects.flatMap((effect) =>
    effect.kind === 'undeclared' ? [effect.tool, effect.fullName ?? effect.tool] : [],
  );

  return [...tools, ...outside, ...tools.flatMap(aliasesOf)];
}

/** The name by which the hook's matcher knows the call, if it matches. */
function matchedName({ matcher }: Hook, call: WatchedCall): string | undefined {
  const pattern = matcherPattern(matcher);

  return namesOf(call).find((name) => pattern.test(name));
}

/** Typing is given with the start of its line, so that a command cannot pass in pieces. */
export function commandOf({ policy }: Turn, effects: readonly Effect[]): string | undefined {
  const effect = effects.find(runsCommand);

  return effect?.kind === 'terminal_input'
    ? (policy.unfinishedIn(effect.sessionId) + effect.input).replace(/\r\n?/g, '\n').trimEnd()
    : effect?.command;
}

/** The fields that a hook written for Claude Code reads. */
function foreignInput({ edits }: Record<string, unknown>, paths: string[]): object {
  const joined = (key: string): string | undefined =>
    Array.isArray(edits) ? edits.map((edit) => edit?.[key]).join('\n') : undefined;

  return { file_path: paths[0], old_string: joined('oldText'), new_string: joined('newText') };
}

/** A hook's script is written for the tool that its matcher names, so the call is told in that tool's terms. */
function factsOf(turn: Turn, call: WatchedCall, toolName: string): CallFacts[] {
  const { effects } = call.prepared;
  const paths = effects.flatMap((effect) => ('path' in effect ? effect.path : []));
  const command = commandOf(turn, effects);
  const args = argumentsOf(call) ?? {};
  const isRenamed = toolName !== call.name;
  const input = isRenamed && call.name === 'call_mcp_tool' ? innerArguments(args.arguments) : args;
  const facts = (files: string[], more?: object): CallFacts => ({
    tool_name: toolName,
    called_as: isRenamed ? call.name : undefined,
    tool_input: {
      ...input,
      ...more,
      ...(command !== undefined && { command }),
      ...(isRenamed && files.length > 0 && foreignInput(args, files)),
    },
    paths: files,
  });

  // A script for a file tool expects one file, so it runs once for each.
  return call.standsFor && isRenamed
    ? paths.map((path) => facts([path], { filepath: path }))
    : [facts(paths)];
}

/** The call was prepared, so text here is a JSON object. */
export function innerArguments(given: unknown): object {
  return Object(typeof given === 'string' ? JSON.parse(given) : given);
}

/** The input of each run of the hook for this call. Empty when its matcher is for other tools. */
export function callFactsFor(turn: Turn, hook: Hook, call: WatchedCall): CallFacts[] {
  const name = matchedName(hook, call);
  const byPath = new Map<string, CallFacts[]>();

  // A patch of several files counts as a call for each, under the first name that the matcher knows.
  for (const { name: partName, args, path } of (name !== call.name && call.prepared.parts) || []) {
    const prepared = { ...call.prepared, effects: [{ kind: 'write' as const, path }], parts: undefined };
    const facts = callFactsFor(turn, hook, {
      ...call,
      name: partName,
      arguments: JSON.stringify(args),
      prepared,
    });

    if (facts.length > 0 && !byPath.has(path)) {
      byPath.set(
        path,
        facts.map((each) => ({ ...each, called_as: call.name })),
      );
    }
  }

  if (byPath.size > 0) {
    return [...byPath.values()].flat();
  }

  return name === undefined ? [] : factsOf(turn, call, name);
}
