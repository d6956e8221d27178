import { isDeepStrictEqual } from 'node:util';
import { describeGrants } from '../../permissions/grants.ts';
import type { Question, Verdict } from '../../permissions/verdict.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { CallDisplay, ToolCallPart } from '../../protocol/messages.ts';
import type { ApprovalAnswer } from '../../protocol/questions.ts';
import type { Clearance, PreparedCall } from '../tool.ts';
import { notice, type Turn } from '../turn.ts';

function describeDenial(reason: string | undefined): string {
  return reason
    ? `Not run: permission was denied, with this reason: ${reason}`
    : 'Not run: the user denied this call.\n[Do not repeat it or work round it. Take another approach, or ask them.]';
}

/** Nobody read the question, so the model is told what it was about, and what to do instead. */
function describeAbsence({ reason, advice, openingRule }: Question): string {
  const steps = [
    advice ?? 'Do what you can without this call, and say what is left.',
    openingRule && `The user can open it by adding "${openingRule}" to permissions.allow.`,
  ];

  return `Not run: ${reason} Only a person can approve this, and none did.\n[${steps.filter(Boolean).join(' ')}]`;
}

/** A call was asked about, and the answer was no. The message is for the model. */
export class Denial extends Error {
  /** False when a front end answered by itself, or the question was dismissed. */
  readonly byPerson: boolean;
  /** The reason, if a person typed one. */
  readonly userSaid: string | undefined;

  constructor(answer: ApprovalAnswer | null, question?: Question) {
    const reason = answer?.reason?.trim() || undefined;
    const byPerson = answer !== null && !answer.automatic;

    super(!byPerson && question?.personOnly ? describeAbsence(question) : describeDenial(reason));
    this.byPerson = byPerson;
    this.userSaid = byPerson ? reason : undefined;
  }
}

async function seekConsent(
  turn: Turn,
  call: ToolCallPart,
  display: CallDisplay,
  question: Question,
): Promise<void> {
  const { grants, canBeSaved, risk, personOnly, openingRule, destroys } = question;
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
    isSensitive: question.terms.opensProtected ?? question.writesControls,
  });

  if (!answer || answer.decision === 'deny' || (personOnly && answer.automatic)) {
    const denial = new Denial(answer, question);

    if (openingRule && !denial.byPerson && !turn.signal.aborted) {
      turn.emit(
        notice(
          'warning',
          turn.say(
            'A protected path was kept closed. To open it, add "{0}" to permissions.allow.',
            openingRule,
          ),
        ),
      );
    }

    throw denial;
  }

  if (grants && (answer.decision === 'session' || (answer.decision === 'always' && canBeSaved))) {
    // The user did approve this call, so a rule that cannot be saved does not stop it.
    await turn.policy
      .grant(grants, answer.decision)
      .catch((error: unknown) => turn.emit(notice('warning', messageOf(error))));
  }
}

/** A call with parts is judged as each of their tools. A refusal comes alone, and no question comes twice. */
async function verdictsOn(turn: Turn, call: ToolCallPart, prepared: PreparedCall): Promise<Verdict[]> {
  const { parts = [call], effects } = prepared;
  const verdicts: Verdict[] = [];

  for (const name of new Set(parts.map((part) => part.name))) {
    const more = await turn.policy.judge(name, effects, turn.signal);

    if (more[0]?.kind === 'deny') {
      return more;
    }

    verdicts.push(...more.filter((verdict) => !verdicts.some((each) => isDeepStrictEqual(each, verdict))));
  }

  return verdicts;
}

/** Throws, in words for the model, unless the call may run. */
export async function authorise(
  turn: Turn,
  call: ToolCallPart,
  prepared: PreparedCall,
  display: CallDisplay,
): Promise<Clearance> {
  const clearance: Clearance = { confinement: 'none', mayChangeFiles: false };

  for (const verdict of await verdictsOn(turn, call, prepared)) {
    if (verdict.kind === 'deny') {
      throw new Error(`Not run: ${verdict.reason}\n[Do not try to reach the same end another way.]`);
    }

    if (verdict.kind === 'ask') {
      await seekConsent(turn, call, display, verdict);
    }

    const { confinement, mayChangeFiles, opensProtected } = verdict.terms;

    clearance.confinement = confinement === 'none' ? clearance.confinement : confinement;
    clearance.mayChangeFiles ||= mayChangeFiles;
    clearance.opensProtected ??= opensProtected;
  }

  turn.policy.noteCleared(prepared.effects, clearance);

  return clearance;
}
