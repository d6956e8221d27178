/** The user's `check`: a turn that changed files is not finished until it passes. */
import type { Clearance } from '../agent/authorise.ts';
import { concealKeys } from '../agent/concealment.ts';
import type { ToolOutput } from '../agent/tool.ts';
import type { Turn } from '../agent/turn.ts';
import { messageOf } from '../protocol/errors.ts';
import type { Say } from '../protocol/language.ts';
import type { ToolCallPart } from '../protocol/messages.ts';
import { executeCommand } from '../tools/execute-command.ts';

export interface CheckPlan {
  command: string;
  /** How often a failure goes back to the model. */
  rounds: number;
  timeoutMs: number;
  sandbox: boolean;
  /** For a turn that changed no file. A script is warned, lest it take exit code 0 for a pass. */
  whenUnchanged: 'run' | 'skip' | 'warn';
  say: Say;
}

/** The user chose the command, so nobody is asked. It shows as a call, and the receipt lists it. */
export async function runCheck(turn: Turn, { command, timeoutMs, sandbox }: CheckPlan): Promise<ToolOutput> {
  const { workspace, journal, signal, ask, emit, keys } = turn;
  const callId = `check_${crypto.randomUUID()}`;
  const call: ToolCallPart = {
    type: 'tool_call',
    id: callId,
    name: 'check',
    arguments: JSON.stringify({ command }),
  };
  const clearance: Clearance = {
    confinement: sandbox ? 'sandbox' : 'none',
    mayChangeFiles: true,
    check: 'direct',
    isRequired: true,
  };
  const prepared = await executeCommand.prepare(
    { command, timeout_ms: timeoutMs },
    { workspace, seenFiles: new Map() },
  );
  const display = { title: 'Check', ...prepared.preview };
  const onOutput = (text: string): void =>
    emit({ type: 'tool_output', callId, text: concealKeys(text, keys) });

  emit({ type: 'tool_start', call, display });
  await journal.beforeCall(prepared, clearance);
  emit({ type: 'tool_running', callId });

  const output = await prepared
    .run({ callId, signal, ask, emit, onOutput, confinement: clearance.confinement })
    .catch((error: unknown): ToolOutput => ({ text: messageOf(error), isError: true }));
  const text = concealKeys(output.text, keys);

  await journal.afterCall(prepared, clearance, output);
  emit({
    type: 'message',
    message: {
      role: 'tool',
      callId,
      name: call.name,
      content: [{ type: 'text', text }],
      isError: output.isError ?? false,
      display,
    },
  });

  return { ...output, text };
}

function warn(turn: Turn, text: string): void {
  turn.emit({ type: 'notice', level: 'warning', text });
}

/** Use one watcher for one turn. */
export function checkWatcher(plan: CheckPlan): { beforeEnd(turn: Turn): Promise<boolean> } {
  let failures = 0;

  async function beforeEnd(turn: Turn): Promise<boolean> {
    if (failures === 0 && plan.whenUnchanged !== 'run' && !(await turn.journal.hasChangedFiles())) {
      if (plan.whenUnchanged === 'warn') {
        warn(turn, plan.say('No file changed, so the check was not run: {0}', plan.command));
      }

      return false;
    }

    const { isError, text } = await runCheck(turn, plan);

    if (!isError || turn.signal.aborted) {
      return false;
    }

    failures += 1;

    const isOver = failures > plan.rounds;
    const isUnchanged = plan.whenUnchanged === 'run' && !(await turn.journal.hasChangedFiles());
    const hint = isUnchanged
      ? '\nNo file has changed. Code in a reply is not saved: call a tool to edit.'
      : '';
    const order = isOver
      ? 'The turn ended with it failing.'
      : `The work is not finished until it passes (round ${failures} of ${plan.rounds}). Fix the cause. Do not weaken the check or its tests; if the failure is not yours to fix, say so.`;

    turn.chat.addNote(`The user's check failed: ${plan.command}\n${text}${hint}\n${order}`);

    if (isOver) {
      warn(turn, plan.say('The check still fails: {0}', plan.command));
    }

    return !isOver;
  }

  return { beforeEnd };
}
