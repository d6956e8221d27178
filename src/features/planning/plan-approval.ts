import { record, type Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';

/** Asks what to do with the plan that ended a turn. Resolves to whether the model should go on. */
export async function askAboutPlan(session: ChatContext, turn: Turn): Promise<boolean> {
  const { say } = session.configuration;
  const decision = await turn.ask({
    kind: 'select',
    title: say('Go ahead with this plan?'),
    options: [
      { value: 'approve', label: say('Approve'), hint: say('switch to agent mode and carry it out') },
      { value: 'revise', label: say('Revise'), hint: say('say what to change') },
      { value: 'later', label: say('Not now'), hint: say('stay in plan mode') },
    ],
  });

  if (decision === 'approve') {
    session.stance.mode = 'agent';
    session.announce();
    await session.prepareTurn(turn);
    turn.chat.addNote('The user approved the plan. Carry it out now.');

    return true;
  }

  const text = decision === 'revise' && (await turn.ask({ kind: 'text', title: say('What should change?') }));

  if (!text || text.trim() === '') {
    return false;
  }

  turn.chat.addNote(
    'The user has not approved the plan. Revise it as their next message says, and edit nothing yet.',
  );
  record(turn, { ...(await session.compose(turn, { text })), steering: true });

  return true;
}
