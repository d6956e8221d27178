/** Runs one hook, and reads its exit code and output as a verdict. */
import * as z from 'zod/mini';
import { concealKeys } from '../../agent/concealment.ts';
import type { Turn } from '../../agent/turn.ts';
import type { Hook, HookEvent } from '../../config/hook-settings.ts';
import { messageOf } from '../../protocol/errors.ts';
import { tailOf } from '../../workspace/processes/plain-text.ts';
import { type CommandOutcome, runTrustedCommand } from '../../workspace/processes/trusted-command.ts';

const DEFAULT_TIMEOUT_SECONDS = 60;
const OBJECTION_EXIT_CODE = 2;
const MAX_TEXT_CHARACTERS = 10_000;
const NO_REASON = 'It gave no reason.';

export interface HookVerdict {
  kind: 'passed' | 'objected' | 'failed' | 'interrupted';
  /** What it printed, its reason, or how it failed. */
  text: string;
}

/** The two ways in which a hook written for Claude Code objects with exit code 0. */
const printedObjection = z.union([
  z.object({ decision: z.literal('block'), reason: z.optional(z.string()) }),
  z.object({
    hookSpecificOutput: z.object({
      permissionDecision: z.literal('deny'),
      permissionDecisionReason: z.optional(z.string()),
    }),
  }),
]);

function verdictIn(stdout: string): HookVerdict {
  try {
    const printed = printedObjection.parse(JSON.parse(stdout));
    const reason =
      'decision' in printed ? printed.reason : printed.hookSpecificOutput.permissionDecisionReason;

    return { kind: 'objected', text: reason || NO_REASON };
  } catch {
    return { kind: 'passed', text: stdout };
  }
}

function verdictOf({ ending, stdout, stderr }: CommandOutcome, seconds: number): HookVerdict {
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

      return ending.code === 0 ? verdictIn(stdout) : failed(`It exited with code ${ending.code}.`);
  }
}

/** Never rejects. `facts` join the JSON on the hook's stdin. */
export async function runHook(turn: Turn, event: HookEvent, hook: Hook, facts: object): Promise<HookVerdict> {
  const { chat, workspace, keys, signal } = turn;
  const { command, timeout = DEFAULT_TIMEOUT_SECONDS } = hook;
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
    cwd: workspace.root,
    env: { ...workspace.env, BANANA_PROJECT_DIR: workspace.root },
    input: `${concealKeys(input, keys)}\n`,
    timeoutMs: Math.ceil(timeout * 1000),
    signal,
  }).then(
    (outcome) => verdictOf(outcome, timeout),
    (error): HookVerdict => ({ kind: 'failed', text: `It could not start: ${messageOf(error)}` }),
  );

  return { kind, text: tailOf(concealKeys(text, keys), MAX_TEXT_CHARACTERS) };
}
