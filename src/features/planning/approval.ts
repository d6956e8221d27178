/** The question that ends a plan. */

import { notice, record, type Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';

const ACCEPT_EDITS = 'accept-edits';

export interface PlanTerms {
  /** A goal is meant to run unattended, so accepting its edits is the first choice. */
  isGoal: boolean;
  /** Lets edits in the workspace go ahead until the turn ends. */
  acceptEdits(): Promise<void>;
}

/** Resolves to whether the model should go on. */
export async function askAboutPlan(session: ChatContext, turn: Turn, terms: PlanTerms): Promise<boolean> {
  const { say } = session.configuration;
  const decision = await turn.ask({
    kind: 'select',
    isAboutWork: true,
    title: say('Go ahead with this plan?'),
    options: [
      { value: 'approve', label: say('Approve'), hint: say('switch to agent mode and carry it out') },
      {
        value: ACCEPT_EDITS,
        label: say('Approve and accept edits'),
        hint: say('without asking, until this turn ends'),
      },
      { value: 'revise', label: say('Revise'), hint: say('say what to change') },
      { value: 'later', label: say('Not now'), hint: say('stay in plan mode') },
    ],
    ...(terms.isGoal && { initial: ACCEPT_EDITS }),
  });

  if (decision === ACCEPT_EDITS) {
    await terms.acceptEdits();
    turn.emit(
      notice(
        'info',
        say(
          'Edits in the workspace go ahead until this turn ends. Commands and protected paths ask as before, and deny rules hold.',
        ),
      ),
    );
  }

  if (decision === 'approve' || decision === ACCEPT_EDITS) {
    session.permissionState.mode = 'agent';
    session.announce();
    await session.prepareTurn(turn);
    turn.chat.addNote('The user approved the plan. Carry it out now.');

    return true;
  }

  const text =
    decision === 'revise' &&
    (await turn.ask({ kind: 'text', isAboutWork: true, title: say('What should change?') }));

  if (!text || text.trim() === '') {
    return false;
  }

  turn.chat.addNote(
    'The user has not approved the plan. Revise it as their next message says, and edit nothing yet.',
  );
  record(turn, { ...(await session.compose(turn, { text })), steering: true });

  return true;
}
