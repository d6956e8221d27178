/** The one route from a model's call to its result: validate, prepare, apply policy, ask, checkpoint, run, log. */

import { messageOf } from '../protocol/errors.ts';
import {
  type AssistantMessage,
  argumentsOf,
  type CallDisplay,
  callsOf,
  type ToolCallPart,
  type ToolMessage,
} from '../protocol/messages.ts';
import { authorise, type Clearance } from './authorise.ts';
import { refuseBlindWrite } from './blind-writes.ts';
import { findTool, validateArguments } from './call-validation.ts';
import { concealKeys } from './concealment.ts';
import type { PreparedCall, ToolOutput } from './tool.ts';
import { record, type Turn } from './turn.ts';
import type { WatchedCall } from './watcher.ts';

const INTERRUPTED = 'Not run: the user interrupted the turn.';
const MAX_SUBJECT_CHARACTERS = 200;

type Admission = { display: CallDisplay } & (
  | { call: WatchedCall; clearance: Clearance }
  | { refusal: string }
);

/**
 * Returns one result for each call, in call order. Neighbouring read-only calls run together. Any other call
 * runs alone, and the next is prepared only afterwards, so that it sees the files as they then are.
 */
export async function runCalls(turn: Turn, reply: AssistantMessage): Promise<ToolMessage[]> {
  const results: Promise<ToolMessage>[] = [];
  const reads: Promise<unknown>[] = [];

  try {
    for (const call of callsOf(reply)) {
      const admission = await admit(turn, call, reply.stop === 'length');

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

/** A call with no effects, such as closing a terminal, still acts, so it keeps its place in the order. */
function isReadOnly({ effects, concurrent }: PreparedCall): boolean {
  return (
    concurrent ??
    (effects.length > 0 && effects.every((effect) => effect.kind === 'read' || effect.kind === 'url'))
  );
}

/** For a call that fails before its tool can describe it. */
function likelySubject(call: ToolCallPart): string {
  const first = Object.values(argumentsOf(call) ?? {})[0];

  return typeof first === 'string' ? (first.split('\n', 1)[0] ?? '').slice(0, MAX_SUBJECT_CHARACTERS) : '';
}

async function admit(turn: Turn, call: ToolCallPart, replyWasCut: boolean): Promise<Admission> {
  const tool = findTool(turn, call);
  let display: CallDisplay = { title: tool?.action ?? call.name, subject: likelySubject(call) };
  let announced = false;

  try {
    turn.signal.throwIfAborted();

    if (!tool) {
      const offered = turn.tools.map(({ name }) => name).join(', ');

      throw new Error(`Not run: no tool named "${call.name}" is on offer. The tools are: ${offered}.`);
    }

    const context = { workspace: turn.workspace, seenFiles: turn.chat.seenFiles };
    const prepared = await tool.prepare(validateArguments(tool, call, replyWasCut), context);

    const watched = { ...call, name: tool.name, prepared };
    const { diff } = prepared.preview;

    await refuseBlindWrite(turn, watched);

    display = { title: tool.action, ...prepared.preview, diff: diff && concealKeys(diff, turn.keys) };
    announced = true;
    turn.emit({ type: 'tool_start', call, display });

    for (const watcher of turn.watchers) {
      await watcher.beforeCall?.(turn, watched);
    }

    return { display, call: watched, clearance: await authorise(turn, watched, prepared, display) };
  } catch (error) {
    if (!announced) {
      turn.emit({ type: 'tool_start', call, display });
    }

    return { display, refusal: turn.signal.aborted ? INTERRUPTED : messageOf(error) };
  }
}

/** Rejects only when the log cannot be written. */
async function complete(turn: Turn, call: ToolCallPart, admission: Admission): Promise<ToolMessage> {
  const output: ToolOutput =
    'call' in admission
      ? await run(turn, admission.call, admission.clearance)
      : { text: admission.refusal, isError: true };
  const result: ToolMessage = {
    role: 'tool',
    callId: call.id,
    name: call.name,
    content: [{ type: 'text', text: concealKeys(output.text, turn.keys) }, ...(output.images ?? [])],
    isError: output.isError ?? false,
    display: { ...admission.display, ...output.display },
    seen: output.seen,
  };

  record(turn, result);

  return result;
}

async function run(turn: Turn, call: WatchedCall, clearance: Clearance): Promise<ToolOutput> {
  const { prepared } = call;

  if (!turn.signal.aborted) {
    await turn.journal.beforeCall(prepared, clearance);
  }

  if (turn.signal.aborted) {
    return { text: INTERRUPTED, isError: true };
  }

  if (!isReadOnly(prepared)) {
    turn.chat.append({ type: 'call_start', callId: call.id });
  }

  turn.emit({ type: 'tool_running', callId: call.id });

  let output: ToolOutput;

  try {
    output = await prepared.run({
      callId: call.id,
      ask: turn.ask,
      emit: turn.emit,
      signal: turn.signal,
      confinement: clearance.confinement,
      onOutput: (text: string): void =>
        turn.emit({ type: 'tool_output', callId: call.id, text: concealKeys(text, turn.keys) }),
    });
  } catch (error) {
    output = { text: messageOf(error), isError: true };
  }

  await turn.journal.afterCall(prepared, clearance, output);

  for (const watcher of turn.watchers) {
    output = (await watcher.afterCall?.(turn, call, output)) ?? output;
  }

  return output;
}
