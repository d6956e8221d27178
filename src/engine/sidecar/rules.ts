import type { Effect } from '../../permissions/effects.ts';
import { createPolicy } from '../permissions.ts';
import type { Session } from '../session.ts';

interface KnownCall {
  toolName: string;
  command?: string;
  cwd?: string;
}

/** What holds even under `--yolo`, for as much of a call as an external engine tells us. */
export async function judgeByRules(
  { services: { configuration }, workspace, stance, models, emit }: Session,
  { toolName, command, cwd = workspace.root }: KnownCall,
  signal: AbortSignal,
): Promise<{ refusal?: string; personOnly?: true }> {
  const loosest = { ...stance, mode: 'agent', yolo: true, guard: false } as const;
  const policy = createPolicy({ configuration, workspace, stance: loosest, models, emit });
  const effects: Effect[] = command ? [{ kind: 'command', command, cwd }] : [];
  const [verdict] = await policy.judge(toolName, effects, signal);

  return {
    refusal: verdict?.kind === 'deny' ? verdict.reason : undefined,
    personOnly: verdict?.kind === 'ask' ? verdict.personOnly : undefined,
  };
}
