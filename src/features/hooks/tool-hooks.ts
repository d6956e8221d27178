/** What the hooks before and after a tool do to a call. */

import { isDeepStrictEqual } from 'node:util';
import { standInWithin } from '../../agent/secrets/concealment.ts';
import type { PreparedCall, ToolOutput } from '../../agent/tool.ts';
import type { Turn, WatchedCall } from '../../agent/turn.ts';
import type { Hook } from '../../config/hook-settings.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { isPresent } from '../../platform/paths.ts';
import { argumentsOf } from '../../protocol/messages.ts';
import type { Arguments } from '../../tools/dialects/shape.ts';
import { callFactsFor } from './call-facts.ts';
import { type ClaudeCall, claudeCallsOf, isFor } from './claude-calls.ts';
import { claudeResponseOf } from './claude-responses.ts';
import { watchForRewrite } from './rewrite.ts';
import type { HookRun, HookRunner, Verdict } from './runner.ts';

/** What Claude Code's hooks have said of a call that has yet to run. */
interface Hearing {
  verdicts: Verdict[];
  /** A call that is shown as several needs a hook's approval for each. */
  isApproved: boolean;
  /** The arguments, where a hook changed them. */
  revised?: Arguments;
}

function failure(text: string): Error {
  return new Error(`Not run: the hook that checks this call failed. ${text}\n[Tell the user.]`);
}

function refuseOnObjection(verdicts: readonly Verdict[]): void {
  const reasons = verdicts.flatMap(({ kind, text }) => (kind === 'objected' ? text : []));
  // Claude Code lets a call through when its hook breaks, and the scripts for it count on that.
  const broken = verdicts.find(
    ({ kind, hook }) => kind === 'interrupted' || (kind === 'failed' && !hook.claude),
  );

  if (reasons.length > 0) {
    throw new Error(
      `Not run: a hook blocked this call. ${reasons.join('\n')}\n[Do not work round the hook.]`,
    );
  }

  if (broken) {
    throw failure(broken.text);
  }
}

function revisedBy(verdicts: readonly Verdict[], shown: ClaudeCall, args: Arguments): Arguments | undefined {
  const input = verdicts.findLast(({ updatedInput }) => updatedInput)?.updatedInput;

  if (!input || isDeepStrictEqual(input, shown.input)) {
    return undefined;
  }

  if (!shown.revise || standInWithin(JSON.stringify(input))) {
    throw failure('Its updatedInput cannot be applied to this call.');
  }

  return shown.revise(input, args);
}

export class ToolHooks {
  /** By the id of a call, from `revise` until `before`. */
  private readonly hearings = new Map<string, Hearing>();
  private readonly admitted = new WeakMap<
    PreparedCall,
    { notes: string[]; shown: ClaudeCall[]; isNew: boolean }
  >();

  constructor(
    private readonly runner: HookRunner,
    private readonly configuration: Pick<Configuration, 'hooksFor'>,
  ) {}

  /** Claude Code's hooks come first, since they may change the call that ours and the policy must judge. */
  async revise(turn: Turn, call: WatchedCall): Promise<Arguments | undefined> {
    const hearing = await this.hear(turn, call);

    this.hearings.set(call.id, hearing);

    return hearing.revised;
  }

  async before(turn: Turn, call: WatchedCall): Promise<void> {
    const { effects } = call.prepared;
    const heard = this.hearings.get(call.id);
    // Of the calls that no model made, only one that writes a model's work is for Claude Code's hooks.
    const hearing = heard ?? (call.standsFor ? await this.hear(turn, call) : undefined);
    const verdicts = [...(hearing?.verdicts ?? [])];

    this.hearings.delete(call.id);
    refuseOnObjection(verdicts);

    if (this.runner.stopReason !== undefined && heard) {
      throw new Error(`Not run: a hook ended the turn. ${this.runner.stopReason}`);
    }

    const runs = this.ownRuns(turn, 'beforeTool', call);

    verdicts.push(
      ...(await this.runner.runAll({ signal: turn.signal }, 'beforeTool', runs, ['objected', 'failed'])),
    );
    refuseOnObjection(verdicts);

    const doubts = verdicts.flatMap(({ kind, text }) => (kind === 'referred' ? text : []));

    if (doubts.length > 0) {
      turn.policy.requirePerson(effects, turn.say('A hook asks for your approval. {0}', doubts.join('\n')));
    } else if (hearing?.isApproved) {
      turn.policy.allowOnce(effects);
    }

    this.admitted.set(call.prepared, {
      shown: hearing ? claudeCallsOf(turn, call) : [],
      isNew: effects.some((effect) => effect.kind === 'write' && !isPresent(effect.path)),
      notes: [
        ...(hearing?.revised ? [`A hook changed this call's arguments to: ${call.arguments}`] : []),
        ...verdicts.flatMap(({ context }) => (context ? `A hook adds:\n${context}` : [])),
      ],
    });
  }

  async after(turn: Turn, call: WatchedCall, output: ToolOutput): Promise<ToolOutput> {
    const { notes = [], shown = [], isNew = false } = this.admitted.get(call.prepared) ?? {};
    const result = { tool_response: output.text, is_error: output.isError ?? false };
    const runs = this.ownRuns(turn, 'afterTool', call, result);
    const hasFailed = Boolean(output.isError || output.exitCode);

    // A file that the call deleted is nothing for a formatter.
    for (const each of shown.filter(({ input }) => hasFailed || isPresent(String(input.file_path ?? '/')))) {
      const facts = hasFailed
        ? { hook_event_name: 'PostToolUseFailure', error: output.text, is_interrupt: turn.signal.aborted }
        : { tool_response: claudeResponseOf(each, output, isNew) };
      const hooks = this.configuration
        .hooksFor('afterTool')
        .filter(({ claude }) => (claude?.onFailure ?? false) === hasFailed);

      runs.push(...(await claudeRuns(turn, hooks, call, each, facts)));
    }

    if (runs.length === 0) {
      return { ...output, text: [output.text, ...notes].join('\n\n') };
    }

    const noteRewrite = watchForRewrite(turn, call, output);
    const said = (await this.runner.runAll(turn, 'afterTool', runs)).flatMap(({ kind, text, context }) => [
      ...(kind === 'objected' ? [`The call has run, but a hook found a problem:\n${text}`] : []),
      ...(context ? [`A hook adds:\n${context}`] : []),
    ]);

    return noteRewrite({ ...output, text: [output.text, ...notes, ...new Set(said)].join('\n\n') });
  }

  private ownRuns(
    turn: Turn,
    event: 'beforeTool' | 'afterTool',
    call: WatchedCall,
    more?: object,
  ): HookRun[] {
    return this.configuration
      .hooksFor(event)
      .filter(({ claude }) => !claude)
      .flatMap((hook) =>
        callFactsFor(turn, hook, call)
          .filter(
            ({ paths }) =>
              event === 'beforeTool' || !(call.standsFor || call.prepared.parts) || paths.some(isPresent),
          )
          .map((facts) => ({ hook, facts: { ...facts, ...more } })),
      );
  }

  private async hear(turn: Turn, call: WatchedCall): Promise<Hearing> {
    const hooks = this.runner.stopReason === undefined ? this.configuration.hooksFor('beforeTool') : [];
    const hearing: Hearing = { verdicts: [], isApproved: true };

    for (const shown of claudeCallsOf(turn, call)) {
      const runs = await claudeRuns(turn, hooks, call, shown);
      const verdicts = await this.runner.runAll({ signal: turn.signal }, 'beforeTool', runs);

      hearing.verdicts.push(...verdicts);
      hearing.isApproved &&= verdicts.some(({ kind }) => kind === 'approved');

      if (verdicts.some(({ kind }) => kind === 'objected')) {
        return { verdicts, isApproved: false };
      }

      hearing.revised =
        revisedBy(verdicts, shown, hearing.revised ?? argumentsOf(call) ?? {}) ?? hearing.revised;
    }

    return { ...hearing, isApproved: hearing.isApproved && hearing.verdicts.length > 0 };
  }
}

async function claudeRuns(
  turn: Turn,
  hooks: readonly Hook[],
  { id }: WatchedCall,
  shown: ClaudeCall,
  more?: object,
): Promise<HookRun[]> {
  const facts = { tool_name: shown.name, tool_input: shown.input, tool_use_id: id, ...more };
  const fits = await Promise.all(hooks.map((hook) => hook.claude && isFor(turn, hook, shown)));

  return hooks.filter((_, index) => fits[index]).map((hook) => ({ hook, facts }));
}
