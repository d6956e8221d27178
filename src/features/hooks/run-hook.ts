/** Runs one hook, reads its exit code and output as a verdict, and sees what it rewrote. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createPatch, OMIT_HEADERS } from 'diff';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { ToolOutput } from '../../agent/tool.ts';
import type { Turn, WatchedCall } from '../../agent/turn.ts';
import type { Hook, HookEvent } from '../../config/hook-settings.ts';
import { tryOr } from '../../platform/fallback.ts';
import { hashOf } from '../../platform/files.ts';
import { displayPath } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import { tailOf } from '../../workspace/processes/plain-text.ts';
import { type CommandOutcome, runTrustedCommand } from '../../workspace/processes/trusted-command.ts';
import { readAnswer } from './answer.ts';

const DEFAULT_TIMEOUT_SECONDS = 60;
const OBJECTION_EXIT_CODE = 2;
const MAX_TEXT_CHARACTERS = 10_000;
const NO_REASON = 'It gave no reason.';

const MAX_DIFF_CHARACTERS = 8000;
const DIFF_OPTIONS = { context: 1, timeout: 500, headerOptions: OMIT_HEADERS };

export interface HookVerdict {
  /** `referred` leaves the call to a person. */
  kind: 'passed' | 'objected' | 'referred' | 'failed' | 'interrupted';
  /** What it printed, its reason, or how it failed. */
  text: string;
}

function verdictIn({ stdout, stderr }: CommandOutcome, isGuard: boolean): HookVerdict {
  const { decision, reason } = readAnswer(stdout, stderr, isGuard);

  if (decision === 'block' || (decision === 'ask' && isGuard)) {
    return { kind: decision === 'ask' ? 'referred' : 'objected', text: reason?.trim() || NO_REASON };
  }

  return decision === 'unclear' && isGuard
    ? { kind: 'failed', text: `Its answer is not understood: ${tailOf(stdout, MAX_TEXT_CHARACTERS / 2)}` }
    : { kind: 'passed', text: stdout };
}

function verdictOf(outcome: CommandOutcome, seconds: number, isGuard: boolean): HookVerdict {
  const { ending, stdout, stderr } = outcome;
  const said = tailOf(stderr || stdout, MAX_TEXT_CHARACTERS / 2);
  const failed = (how: string): HookVerdict => ({ kind: 'failed', text: `${how}\n${said}`.trim() });

  switch (ending.kind) {
    case 'interrupt':
      return { kind: 'interrupted', text: '' };
    case 'timeout':
      return failed(`It did not end within ${seconds} s.`);
    case 'signal':
      return failed(`It was ended by ${ending.name}.`);
    case 'exit':
      if (ending.code === OBJECTION_EXIT_CODE) {
        return { kind: 'objected', text: stderr || stdout || NO_REASON };
      }

      return ending.code === 0 ? verdictIn(outcome, isGuard) : failed(`It exited with code ${ending.code}.`);
  }
}

/** Never rejects. `facts` join the JSON on the hook's stdin. */
export async function runHook(turn: Turn, event: HookEvent, hook: Hook, facts: object): Promise<HookVerdict> {
  const { chat, workspace, keys, signal } = turn;
  const { command, timeout = DEFAULT_TIMEOUT_SECONDS, folder = '.' } = hook;
  const cwd = join(workspace.root, folder);
  const input = JSON.stringify({
    hook_event_name: event,
    session_id: chat.id,
    cwd: workspace.root,
    ...facts,
  });

  if (signal.aborted) {
    return { kind: 'interrupted', text: '' };
  }

  const { kind, text } = await runTrustedCommand({
    command,
    cwd,
    env: { ...workspace.env, BANANA_PROJECT_DIR: cwd },
    input: `${concealKeys(input, keys)}\n`,
    timeoutMs: Math.ceil(timeout * 1000),
    signal,
  }).then(
    (outcome) => verdictOf(outcome, timeout, event === 'beforeTool'),
    (error): HookVerdict => ({ kind: 'failed', text: `It could not start: ${messageOf(error)}` }),
  );

  return { kind, text: tailOf(concealKeys(text, keys), MAX_TEXT_CHARACTERS) };
}

const bytesAt = (path: string): Buffer | undefined => tryOr(() => readFileSync(path), undefined);

/**
 * Tells the model when a hook, such as a formatter, rewrites the file that it has just written. Call it before
 * the hooks, and what it returns after them.
 */
export function watchForRewrite(
  { workspace }: Turn,
  { prepared }: WatchedCall,
  { seen }: ToolOutput,
): (output: ToolOutput) => ToolOutput {
  const before = seen && prepared.effects.some(({ kind }) => kind === 'write') && bytesAt(seen.path);

  return (output): ToolOutput => {
    const after = before && bytesAt(seen.path);

    if (!after || after.equals(before)) {
      return output;
    }

    const name = displayPath(workspace, seen.path);
    const diff = createPatch(name, before.toString(), after.toString(), undefined, undefined, DIFF_OPTIONS);
    const shown =
      !diff || diff.length > MAX_DIFF_CHARACTERS ? ' Read it again before you patch it.' : `\n${diff}`;

    return {
      ...output,
      text: `${output.text}\n\nA hook then changed ${name}.${shown}`,
      // Changes that the model had not seen before the hook still stand in the way of an overwrite.
      seen: hashOf(before) === seen.hash ? { path: seen.path, hash: hashOf(after) } : seen,
    };
  };
}
