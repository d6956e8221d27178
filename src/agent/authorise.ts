import { describeGrants } from '../permissions/grants.ts';
import type { Question } from '../permissions/verdict.ts';
import { messageOf } from '../protocol/errors.ts';
import type { CallDisplay, ToolCallPart } from '../protocol/messages.ts';
import type { ApprovalAnswer } from '../protocol/questions.ts';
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
  /** For the user's own `check`. */
  isRequired?: true;
  /** The call is seen to reach a protected path, which a person, YOLO or a rule has opened. */
  opensProtected?: true;
}

/** A call was asked about, and the answer was no. The message is for the model. */
export class Denial extends Error {
  /** False when a front end answered by itself, or the question was dismissed. */
  readonly byPerson: boolean;
  /** The reason, if a person typed one. */
  readonly userSaid: string | undefined;

  constructor(answer: ApprovalAnswer | null) {
    const reason = answer?.reason?.trim() || undefined;

    super(
      reason
        ? `Not run: permission was denied, with this reason: ${reason}`
        : 'Not run: the user denied this call.\n[Do not repeat it or work round it. Take another approach, or ask them.]',
    );
    this.byPerson = answer !== null && !answer.automatic;
    this.userSaid = this.byPerson ? reason : undefined;
  }
}

async function seekConsent(
  turn: Turn,
  call: ToolCallPart,
  display: CallDisplay,
  question: Question,
): Promise<void> {
  const { grants, canBeSaved, risk, personOnly, destroys } = question;
  const losses = destroys ? await (await import('./losses.ts')).describeLosses(turn, destroys) : [];
  const reason = [question.reason, ...losses].filter(Boolean).join('\n') || undefined;
  const scope = grants && describeGrants(grants, turn.say);
  const answer = await turn.ask({
    kind: 'approve',
    callId: call.id,
    toolName: call.name,
    display,
    reason,
    sessionScope: scope,
    projectScope: canBeSaved ? scope : undefined,
    risk,
    personOnly,
  });

  if (!answer || answer.decision === 'deny') {
    throw new Denial(answer);
  }

  if (grants && (answer.decision === 'session' || (answer.decision === 'always' && canBeSaved))) {
    // The user did approve this call, so a rule that cannot be saved does not stop it.
    await turn.policy
      .grant(grants, answer.decision)
      .catch((error: unknown) => turn.emit({ type: 'notice', level: 'warning', text: messageOf(error) }));
  }
}

/** Throws, in words for the model, unless the call may run. */
export async function authorise(
  turn: Turn,
  call: ToolCallPart,
  prepared: PreparedCall,
  display: CallDisplay,
): Promise<Clearance> {
  const clearance: Clearance = { confinement: 'none', mayChangeFiles: false };

  for (const verdict of await turn.policy.judge(call.name, prepared.effects, turn.signal)) {
    if (verdict.kind === 'deny') {
      throw new Error(`Not run: ${verdict.reason}\n[Do not try to reach the same end another way.]`);
    }

    if (verdict.kind === 'ask') {
      await seekConsent(turn, call, display, verdict);
    }

    const { confinement, mayChangeFiles, check } = verdict.terms;

    clearance.confinement = confinement === 'none' ? clearance.confinement : confinement;
    clearance.mayChangeFiles ||= mayChangeFiles;
    clearance.check ??= check;
  }

  turn.policy.noteCleared(prepared.effects, clearance);

  return clearance;
}
