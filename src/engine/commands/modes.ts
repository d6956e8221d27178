import { type CommandResult, MODES, type Mode } from '../../protocol/client.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Command, CommandContext } from './command.ts';

const MODE_SUMMARIES: Record<Mode, string> = {
  agent: 'work with every tool',
  code: 'work with every tool',
  plan: 'plan larger work before any edit',
  ask: 'explain, and change nothing',
  security: 'look for security flaws',
  'skill-creator': 'write a new skill',
};

function selectMode({ session }: CommandContext, mode: Mode): CommandResult {
  session.stance.mode = mode;

  return { text: `Mode: ${mode} (${MODE_SUMMARIES[mode]}).` };
}

const mode: Command = {
  name: '/mode',
  description: `Show the mode, or set it: ${MODES.join(', ')}`,
  run(context: CommandContext, argument: string): CommandResult {
    const wanted = argument
      ? MODES.find((name) => name === argument.toLowerCase())
      : context.session.stance.mode;

    if (!wanted) {
      throw new BananaError('config', `There is no mode "${argument}". Choose one of: ${MODES.join(', ')}.`);
    }

    return selectMode(context, wanted);
  },
};

const shortcuts = (['agent', 'plan', 'ask'] as const).map(
  (name): Command => ({
    name: `/${name}`,
    description: `Switch mode: ${MODE_SUMMARIES[name]}`,
    run: (context: CommandContext): CommandResult => selectMode(context, name),
  }),
);

export const MODE_COMMANDS: readonly Command[] = [mode, ...shortcuts];
