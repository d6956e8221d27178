/** Changes of mode: by a command, or by the approval of a plan. */

import { notice, record, type Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { type Command, type CommandContext, usageError } from '../../engine/command.ts';
import { type CommandResult, MODES, type Mode } from '../../protocol/chat.ts';

function selectMode({ session, say, emit }: CommandContext, mode: Mode): CommandResult {
  const summaries: Record<Mode, string> = {
    agent: say('work with every tool'),
    code: say('work with every tool'),
    plan: say('plan larger work before any edit'),
    ask: say('explain, and change nothing'),
    security: say('look for security flaws'),
    'skill-creator': say('write a new skill'),
  };

  if (mode === 'security' && session.permissionState.mode !== mode) {
    emit(
      notice('warning', say('Security mode is for defensive use, on code that you are authorised to test.')),
    );
  }

  const { settings } = session.chat;

  // The next turn would log it, but a client may set the mode in one process and send from another.
  if (settings && settings.mode !== mode) {
    session.chat.append({ type: 'settings', settings: { ...settings, mode } });
  }

  session.permissionState.mode = mode;
  session.announce();

  return { text: say('Mode: {0} ({1}).', mode, summaries[mode]) };
}

const mode: Command = {
  name: '/mode',
  description: 'Show the mode, or set it',
  run(context: CommandContext, argument: string): CommandResult {
    const wanted = argument
      ? MODES.find((name) => name === argument.toLowerCase())
      : context.session.permissionState.mode;

    if (!wanted) {
      throw usageError(
        context.say('There is no mode "{0}". Choose one of: {1}.', argument, MODES.join(', ')),
      );
    }

    return selectMode(context, wanted);
  },
};

/** Words after the command are the first message in the new mode. */
function shortcut(name: Mode): Pick<Command, 'name' | 'run'> {
  return {
    name: `/${name}`,
    run: (context: CommandContext, argument: string): CommandResult => ({
      ...selectMode(context, name),
      ...(argument && { send: argument }),
    }),
  };
}

export const MODE_COMMANDS: readonly Command[] = [
  mode,
  { ...shortcut('agent'), description: 'Switch mode: work with every tool' },
  { ...shortcut('plan'), description: 'Switch mode: plan larger work before any edit' },
  { ...shortcut('ask'), description: 'Switch mode: explain, and change nothing' },
  { ...shortcut('security'), description: 'Switch mode: look for security flaws' },
  { ...shortcut('skill-creator'), description: 'Switch mode: write a new skill' },
];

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
    session.permissionState.mode = 'agent';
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
