/** Reads a hook's exit code and output as a verdict, by our rules or by Claude Code's. */

import type { HookEvent } from '../../config/hook-settings.ts';
import { tryJson } from '../../platform/fallback.ts';
import { isRecord } from '../../platform/records.ts';
import { tailOf } from '../../workspace/processes/plain-text.ts';
import type { CommandOutcome } from '../../workspace/processes/trusted-command.ts';
import { readAnswer } from './answer.ts';

const OBJECTION_EXIT_CODE = 2;
const MAX_QUOTED_CHARACTERS = 5000;
const NO_REASON = 'It gave no reason.';

/** After other events, Claude Code shows the model nothing that a hook prints as plain text. */
const PLAIN_TEXT_COUNTS: readonly HookEvent[] = ['beforePrompt', 'chatStart', 'beforeCompact'];

export interface HookVerdict {
  /** `referred` leaves the call to a person, and `approved` spares it the question. */
  kind: 'passed' | 'approved' | 'objected' | 'referred' | 'failed' | 'interrupted';
  /** Its reason, or how it failed. */
  text: string;
  /** For the model to read. */
  context?: string;
  /** For the user to read. */
  message?: string;
  /** Set when the hook wants the turn to end. */
  stopReason?: string;
  /** The arguments that the call should have, in Claude Code's spelling. */
  updatedInput?: Record<string, unknown>;
}

/** The verdict of a hook that did not exit with 0. */
function verdictOfEnding(
  { ending, stdout, stderr }: CommandOutcome,
  seconds: number,
): HookVerdict | undefined {
  const said = tailOf(stderr || stdout, MAX_QUOTED_CHARACTERS);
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

      return ending.code === 0 ? undefined : failed(`It exited with code ${ending.code}.`);
  }
}

function notUnderstood(stdout: string): HookVerdict {
  return { kind: 'failed', text: `Its answer is not understood: ${tailOf(stdout, MAX_QUOTED_CHARACTERS)}` };
}

export function ownVerdict(outcome: CommandOutcome, seconds: number, event: HookEvent): HookVerdict {
  const { stdout, stderr } = outcome;
  const isGuard = event === 'beforeTool';
  const ended = verdictOfEnding(outcome, seconds);

  if (ended) {
    return ended;
  }

  const { decision, reason } = readAnswer(stdout, stderr, isGuard);

  if (decision === 'block' || (decision === 'ask' && isGuard)) {
    return { kind: decision === 'ask' ? 'referred' : 'objected', text: reason?.trim() || NO_REASON };
  }

  if (isGuard) {
    return decision === 'unclear' ? notUnderstood(stdout) : { kind: 'passed', text: '' };
  }

  return { kind: 'passed', text: '', context: stdout };
}

const CLAUDE_DECISIONS = new Map<unknown, HookVerdict['kind']>([
  [undefined, 'passed'],
  ['defer', 'passed'],
  ['allow', 'approved'],
  ['approve', 'approved'],
  ['ask', 'referred'],
  ['deny', 'objected'],
  ['block', 'objected'],
]);

function textIn(value: unknown): string | undefined {
  return (typeof value === 'string' && value.trim()) || undefined;
}

export function claudeVerdict(outcome: CommandOutcome, seconds: number, event: HookEvent): HookVerdict {
  const { ending, stdout } = outcome;
  const ended = verdictOfEnding(outcome, seconds);
  const answer = ending.kind === 'exit' ? tryJson<unknown>(stdout) : undefined;

  if (!isRecord(answer)) {
    const isDenial =
      event === 'beforeTool' && /"(permissionDecision|decision)"\s*:\s*"(deny|block)"/.test(stdout);

    // A quote in the reason breaks the JSON of many a script, and its denial should still hold.
    if (isDenial && !ended) {
      return { kind: 'objected', text: stdout };
    }

    return ended ?? { kind: 'passed', text: '', context: PLAIN_TEXT_COUNTS.includes(event) ? stdout : '' };
  }

  const specific = isRecord(answer.hookSpecificOutput) ? answer.hookSpecificOutput : {};
  const kind = CLAUDE_DECISIONS.get(specific.permissionDecision ?? answer.decision ?? undefined);
  const reason = textIn(specific.permissionDecisionReason) ?? textIn(answer.reason);

  if (ended && !(kind === 'objected' && reason)) {
    return ended;
  }

  if (!kind) {
    return notUnderstood(stdout);
  }

  return {
    kind,
    text: reason ?? NO_REASON,
    context: textIn(specific.additionalContext),
    message: textIn(answer.systemMessage),
    stopReason: answer.continue === false ? (textIn(answer.stopReason) ?? NO_REASON) : undefined,
    updatedInput: isRecord(specific.updatedInput) ? specific.updatedInput : undefined,
  };
}
