import type { CallDisplay, ToolCallPart } from '../protocol/messages.ts';
import type { Confinement } from '../workspace/confinement.ts';
import type { PreparedCall } from './tool.ts';
import type { Turn } from './turn.ts';

/** The terms on which a call may run, and what the policy found out about it. */
export interface Clearance {
  confinement: Confinement;
  /** False when the call is proved to change no file, so that it needs no checkpoint. */
  mayChangeFiles: boolean;
  /** For a command that tests, builds or lints. `masked` when its exit code is not the check's own, as in `make | tail`. */
  check?: 'direct' | 'masked';
}

/** Throws, in words for the model, unless the call may run. */
export async function authorise(
  turn: Turn,
  call: ToolCallPart,
  prepared: PreparedCall,
  display: CallDisplay,
): Promise<Clearance> {
  const clearance: Clearance = {
    confinement: 'none',
    mayChangeFiles: prepared.effects.some(({ kind }) => kind !== 'read'),
  };
  const verdict = await turn.policy.judge(call.name, prepared.effects);

  if (verdict.kind === 'deny') {
    throw new Error(`Not run: ${verdict.reason} Do not try to reach the same end another way.`);
  }

  if (verdict.kind === 'allow') {
    return clearance;
  }

  const answer = await turn.ask({
    kind: 'approve',
    callId: call.id,
    toolName: call.name,
    display,
    reason: verdict.reason,
    sessionScope: verdict.grant?.scope,
    risk: verdict.risk,
  });

  if (!answer || answer.decision === 'deny') {
    throw new Error(
      answer?.reason
        ? `Not run: permission was denied, with this reason: ${answer.reason}`
        : 'Not run: the user denied this call. Do not repeat it or work round it; take another approach or ask them.',
    );
  }

  if (answer.decision === 'session' && verdict.grant) {
    turn.policy.addGrant(verdict.grant);
  }

  return clearance;
}
