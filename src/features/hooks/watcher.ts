/** Which calls a hook is for, what it is told of them, and what each kind of hook does to a turn. */

import type { ToolOutput } from '../../agent/tool.ts';
import { notice, type Turn, type WatchedCall, type Watcher } from '../../agent/turn.ts';
import { type Hook, type HookEvent, matcherPattern } from '../../config/hook-settings.ts';
import { aliasesOf, COMMAND_TOOL } from '../../config/tool-names.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { type Effect, runsCommand } from '../../permissions/effects.ts';
import { isPresent } from '../../platform/paths.ts';
import { type AssistantMessage, argumentsOf, textOf } from '../../protocol/messages.ts';
import { type HookVerdict, runHook, watchForRewrite } from './run-hook.ts';

/** How often in one turn the hooks may send the model back to work. */
const MAX_ROUNDS = 5;

type CallFacts = Record<string, unknown> & { paths: string[] };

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
function commandOf({ policy }: Turn, effects: readonly Effect[]): string | undefined {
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
function innerArguments(given: unknown): object {
  return Object(typeof given === 'string' ? JSON.parse(given) : given);
}

export function hookWatcher(configuration: Pick<Configuration, 'hooksFor'>): Watcher {
  const rounds = new WeakMap<Turn, number>();

  async function run(turn: Turn, event: HookEvent, hook: Hook, facts: object): Promise<HookVerdict> {
    const start = (): Promise<HookVerdict> => runHook(turn, event, hook, facts);
    // A hook may change any file, so undo treats it as it does a command.
    const isCovered = event !== 'beforeTool' && !turn.signal.aborted;
    const verdict = await (isCovered ? turn.journal.cover(hook.command, start) : start());

    if (verdict.kind === 'failed') {
      turn.emit(notice('warning', turn.say('The hook `{0}` failed. {1}', hook.command, verdict.text)));
    }

    return verdict;
  }

  function matching(turn: Turn, event: HookEvent, call: WatchedCall): { hook: Hook; facts: CallFacts }[] {
    return configuration.hooksFor(event).flatMap((hook) => {
      const name = matchedName(hook, call);

      return name === undefined ? [] : factsOf(turn, call, name).map((facts) => ({ hook, facts }));
    });
  }

  async function beforeCall(turn: Turn, call: WatchedCall): Promise<void> {
    for (const { hook, facts } of matching(turn, 'beforeTool', call)) {
      const { kind, text } = await run(turn, 'beforeTool', hook, facts);

      if (kind === 'objected') {
        throw new Error(`Not run: a hook blocked this call. ${text}\n[Do not work round the hook.]`);
      }

      if (kind === 'referred') {
        turn.policy.requirePerson(
          call.prepared.effects,
          turn.say('A hook asks for your approval. {0}', text),
        );
      } else if (kind !== 'passed') {
        throw new Error(`Not run: the hook that checks this call failed. ${text}\n[Tell the user.]`);
      }
    }
  }

  async function afterCall(turn: Turn, call: WatchedCall, output: ToolOutput): Promise<ToolOutput> {
    // A file that an applied attempt deleted is nothing for a formatter.
    const hooks = matching(turn, 'afterTool', call).filter(
      ({ facts }) => !call.standsFor || facts.paths.some(isPresent),
    );

    if (hooks.length === 0) {
      return output;
    }

    const noteRewrite = watchForRewrite(turn, call, output);
    const result = { tool_response: output.text, is_error: output.isError ?? false };
    const texts = [output.text];

    for (const { hook, facts } of hooks) {
      const { kind, text } = await run(turn, 'afterTool', hook, { ...facts, ...result });

      if (kind === 'objected') {
        texts.push(`The call has run, but a hook found a problem:\n${text}`);
      } else if (kind === 'passed' && text) {
        texts.push(`A hook adds:\n${text}`);
      }
    }

    return noteRewrite({ ...output, text: texts.join('\n\n') });
  }

  async function beforeEnd(turn: Turn, reply: AssistantMessage): Promise<boolean> {
    const round = rounds.get(turn) ?? 0;
    const facts = { last_assistant_message: textOf(reply), stop_hook_active: round > 0 };

    for (const hook of configuration.hooksFor('turnEnd')) {
      const { kind, text } = await run(turn, 'turnEnd', hook, facts);

      if (kind === 'objected' && round < MAX_ROUNDS) {
        rounds.set(turn, round + 1);
        turn.chat.addNote(`A hook that the user set up says that the work is not finished:\n${text}`);
        turn.emit(notice('info', turn.say('A hook sent the model back to work: {0}', text)));

        return true;
      }

      if (kind === 'objected') {
        turn.emit(
          notice(
            'warning',
            turn.say('A hook still objects after {0} rounds, so the turn ends here: {1}', round, text),
          ),
        );
      }
    }

    return false;
  }

  return { beforeCall, afterCall, beforeEnd };
}
