/** The one route from a call to its result: validate, prepare, apply policy, ask, checkpoint, run, log. */

import { messageOf } from '../../protocol/errors.ts';
import {
  type AssistantMessage,
  argumentsOf,
  type CallDisplay,
  callsOf,
  type ToolCallPart,
  type ToolMessage,
} from '../../protocol/messages.ts';
import { concealKeys } from '../secrets/concealment.ts';
import { hiddenStream } from '../secrets/stream.ts';
import type { Clearance, PreparedCall, Tool, ToolOutput } from '../tool.ts';
import { HANDED_OVER, record, type Turn, type WatchedCall } from '../turn.ts';
import { authorise, Denial } from './authorise.ts';
import { refuseBlindWrite } from './blind-writes/index.ts';
import { findTool, validateArguments } from './call-validation.ts';

export const INTERRUPTED = 'Not run: the user interrupted the turn.';
const SKIPPED =
  'Not run: the user denied an earlier call of this reply, so the rest was skipped. Send it again if it is still needed.';
const REFUSED = 'Not run: the reply that made this call ended in a refusal.';
const MAX_SUBJECT_CHARACTERS = 200;

/** The last line of a refusal may advise the model, in brackets. */
const ADVICE = /\n\[.*\]$/;

/** A call that no model made, such as the user's check. */
export interface DirectCall extends Pick<WatchedCall, 'name' | 'prepared' | 'standsFor'> {
  title: string;
  args: object;
  /** For a command that the user chose, about which neither the policy nor a person is asked. */
  clearance?: Clearance;
}

type Admission = { display: CallDisplay } & (
  | { call: WatchedCall; clearance: Clearance }
  | { refusal: string; denial?: Denial }
);

/**
 * Returns one result for each call, in call order. Neighbouring read-only calls run together. Any other call
 * runs alone, and the next is prepared only afterwards, so that it sees the files as they then are. When a
 * person denies a call, those after it are skipped, since they were written to follow it.
 */
export async function runCalls(turn: Turn, reply: AssistantMessage): Promise<ToolMessage[]> {
  const results: Promise<ToolMessage>[] = [];
  const reads: Promise<unknown>[] = [];
  let whyNotRun = reply.stop === 'refusal' ? REFUSED : undefined;

  try {
    for (const call of callsOf(reply)) {
      throwIfHandedOver(turn);

      const admission: Admission = whyNotRun
        ? refuse(turn, call, whyNotRun)
        : await admit(turn, call, reply.stop === 'length');

      if ('refusal' in admission && admission.denial?.byPerson) {
        whyNotRun = SKIPPED;
      }

      if ('call' in admission && !isReadOnly(admission.call.prepared)) {
        await Promise.all(reads.splice(0));
        results.push(Promise.resolve(await complete(turn, call, admission)));
      } else {
        const result = complete(turn, call, admission);

        results.push(result);
        reads.push(result.catch(() => {}));
      }
    }
  } finally {
    await Promise.all(reads);
  }

  return Promise.all(results);
}

/** The calls that have no result are then the next process's to run. */
function throwIfHandedOver({ signal }: Turn): void {
  if (signal.reason === HANDED_OVER) {
    throw HANDED_OVER;
  }
}

/** The call is shown like the model's, but is not logged: the log must hold no result without a call. */
export async function runDirectCall(
  turn: Turn,
  own: DirectCall,
): Promise<ToolOutput & { isRefused: boolean }> {
  const { name, title, args, prepared, standsFor, clearance } = own;
  const id = `${name}_${crypto.randomUUID()}`;
  const call: ToolCallPart = { type: 'tool_call', id, name, arguments: JSON.stringify(args) };
  const admission = await clear(turn, call, { ...call, prepared, standsFor }, title, clearance);
  const output: ToolOutput =
    'call' in admission
      ? await run(turn, admission.call, admission.clearance, false)
      : { text: admission.refusal.replace(ADVICE, ''), isError: true };

  turn.emit({ type: 'message', message: resultOf(turn, call, admission, output) });

  return { ...output, text: concealKeys(output.text, turn.keys), isRefused: 'refusal' in admission };
}

/** A call with no effects, such as closing a terminal, still acts, so it keeps its place in the order. */
function isReadOnly({ effects, concurrent }: PreparedCall): boolean {
  return (
    concurrent ??
    (effects.length > 0 && effects.every((effect) => effect.kind === 'read' || effect.kind === 'url'))
  );
}

/** For a call that fails before its tool can describe it. */
function likelyDisplay(turn: Turn, call: ToolCallPart): CallDisplay {
  const first = Object.values(argumentsOf(call) ?? {})[0];
  const subject = typeof first === 'string' ? (first.split('\n', 1)[0] ?? '') : '';

  return {
    title: findTool(turn, call)?.action ?? call.name,
    subject: subject.slice(0, MAX_SUBJECT_CHARACTERS),
  };
}

function refuse(turn: Turn, call: ToolCallPart, refusal: string): Admission {
  const display = likelyDisplay(turn, call);

  turn.emit({ type: 'tool_start', call, display });

  return { display, refusal };
}

async function prepare(turn: Turn, tool: Tool, call: ToolCallPart, args: unknown): Promise<WatchedCall> {
  const prepared = await tool.prepare(args, { workspace: turn.workspace, seenFiles: turn.chat.seenFiles });
  const watched = { ...call, name: tool.name, arguments: JSON.stringify(args), prepared };

  await refuseBlindWrite(turn, watched);

  return watched;
}

async function admit(turn: Turn, call: ToolCallPart, replyWasCut: boolean): Promise<Admission> {
  const tool = findTool(turn, call);

  try {
    turn.signal.throwIfAborted();

    if (!tool) {
      const offered = turn.dialect
        .specs()
        .map(({ name }) => name)
        .join(', ');
      const { name } = call.written ?? call;

      throw new Error(`Not run: no tool named "${name}" is on offer. The tools are: ${offered}.`);
    }

    let watched = await prepare(turn, tool, call, validateArguments(turn, tool, call, replyWasCut));

    for (const watcher of turn.watchers) {
      const revised = await watcher.reviseCall?.(turn, watched);

      if (revised) {
        const plain: ToolCallPart = {
          type: 'tool_call',
          id: call.id,
          name: tool.name,
          arguments: JSON.stringify(revised),
        };

        watched = await prepare(turn, tool, call, validateArguments(turn, tool, plain, false));
      }
    }

    return await clear(turn, call, watched, tool.action);
  } catch (error) {
    return refuse(turn, call, turn.signal.aborted ? INTERRUPTED : messageOf(error));
  }
}

/** Shows a prepared call, and lets the watchers and then the policy refuse it. `given` stands in for the policy. */
async function clear(
  turn: Turn,
  call: ToolCallPart,
  watched: WatchedCall,
  title: string,
  given?: Clearance,
): Promise<Admission> {
  const { effects, preview: own } = watched.prepared;
  const isProtected = effects.some(
    (effect) => effect.kind === 'write' && turn.workspace.protectedPaths.covers(effect.path),
  );
  const diff = own.diff && concealKeys(own.diff, turn.keys);
  const preview: CallDisplay = { title, ...own, diff, ...(isProtected && { isProtected }) };
  // Until it is approved, a protected file's text is only for the person who is asked.
  const display = isProtected ? { ...preview, diff: undefined } : preview;

  turn.emit({ type: 'tool_start', call, display });

  try {
    for (const watcher of turn.watchers) {
      await watcher.beforeCall?.(turn, watched);
    }

    const judged = { ...watched, name: watched.standsFor ?? watched.name };
    const clearance = given ?? (await authorise(turn, judged, watched.prepared, preview));

    return { display: preview, call: watched, clearance };
  } catch (error) {
    return turn.signal.aborted
      ? { display, refusal: INTERRUPTED }
      : { display, refusal: messageOf(error), denial: error instanceof Denial ? error : undefined };
  }
}

function resultOf(turn: Turn, call: ToolCallPart, admission: Admission, output: ToolOutput): ToolMessage {
  return {
    role: 'tool',
    callId: call.id,
    name: call.name,
    content: [{ type: 'text', text: concealKeys(output.text, turn.keys) }, ...(output.images ?? [])],
    isError: output.isError ?? false,
    display: { ...admission.display, ...output.display },
    seen: output.seen,
    wrote: output.wrote,
    userSaid: 'refusal' in admission ? admission.denial?.userSaid : undefined,
  };
}

/** Rejects only when the log cannot be written, or the turn is handed over. */
async function complete(turn: Turn, call: ToolCallPart, admission: Admission): Promise<ToolMessage> {
  const output: ToolOutput =
    'call' in admission
      ? await run(turn, admission.call, admission.clearance, true)
      : { text: turn.dialect.rewordError(call, admission.refusal), isError: true };
  const result = resultOf(turn, call, admission, output);

  throwIfHandedOver(turn);
  record(turn, result);

  return result;
}

async function run(
  turn: Turn,
  call: WatchedCall,
  clearance: Clearance,
  isLogged: boolean,
): Promise<ToolOutput> {
  const { prepared } = call;

  if (!turn.signal.aborted) {
    await turn.journal.beforeCall(prepared, clearance);
  }

  if (turn.signal.aborted) {
    return { text: INTERRUPTED, isError: true };
  }

  if (isLogged && !isReadOnly(prepared)) {
    turn.chat.append({ type: 'call_start', callId: call.id });
  }

  turn.emit({ type: 'tool_running', callId: call.id, startedAt: Date.now() });

  const live = hiddenStream(
    () => turn.keys,
    (text) => turn.emit({ type: 'tool_output', callId: call.id, text }),
  );
  let output: ToolOutput;

  try {
    output = await prepared.run({
      callId: call.id,
      ask: turn.ask,
      emit: turn.emit,
      signal: turn.signal,
      confinement: clearance.confinement,
      onOutput: live.add,
    });
    output = isLogged ? { ...output, text: turn.dialect.rewordAdvice(call, output.text) } : output;
  } catch (error) {
    const text = messageOf(error);

    output = { text: isLogged ? turn.dialect.rewordError(call, text) : text, isError: true };
  }

  learnSecrets(turn, call, clearance, output);
  live.end();
  await turn.journal.afterCall(prepared, clearance, output);

  if (output.savedPath) {
    await (await import('../secrets/saved-output.ts')).concealFile(output.savedPath, turn.keys);
  }

  for (const watcher of turn.watchers) {
    output = (await watcher.afterCall?.(turn, call, output)) ?? output;
  }

  return output;
}

function learnSecrets({ secrets }: Turn, call: WatchedCall, clearance: Clearance, output: ToolOutput): void {
  for (const effect of call.prepared.effects) {
    if (effect.kind === 'command' && clearance.mayChangeFiles) {
      secrets.lookIn(effect.cwd);
    }
  }

  if (clearance.opensProtected) {
    secrets.open(`${call.arguments}\n${output.text}`);
  }
}
