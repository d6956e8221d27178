/** Changes of mode: by a command. */

import { notice } from '../../agent/turn.ts';
import { type Command, type CommandContext, usageError } from '../../engine/command.ts';
import { type CommandResult, MODES, type Mode } from '../../protocol/chat.ts';
import goalsBrief from './goals.md';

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

/** `onStart` hears of the chat in which a goal is set. */
export function goalsCommand(onStart: (session: CommandContext['session']) => void): Command {
  return {
    name: '/goals',
    description: 'Plan a goal, with questions first; then carry it out without asking about each edit',
    async run(context: CommandContext, argument: string): Promise<CommandResult> {
      const { ask, say, session } = context;
      const text = argument || (await ask({ kind: 'text', title: say('What is the goal?') }))?.trim();

      if (!text) {
        return {};
      }

      onStart(session);

      return {
        ...selectMode(context, 'plan'),
        send: { text, excerpts: [{ label: '/goals', text: `<note>\n${goalsBrief.trim()}\n</note>` }] },
      };
    },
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
