import { IMAGE_DEFAULTS } from '../../config/image-settings.ts';
import type { Command, CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';

async function chooseModel(context: CommandContext, root: URL, current: string): Promise<string | null> {
  const { ask, say, emit, session } = context;
  const { listModels } = await import('./server.ts');
  const server = { root, env: session.workspace.env, signal: context.signal };
  const models = await listModels(server).catch((error: unknown) => {
    if (!context.signal.aborted) {
      emit({
        type: 'notice',
        level: 'warning',
        text: say('Could not list the models. {0}', messageOf(error)),
      });
    }

    return [];
  });
  const title = say('Image model');

  if (models.length === 0) {
    return ask({ kind: 'text', title, initial: current });
  }

  const currentFirst = models.toSorted(
    (first, second) => Number(second === current) - Number(first === current),
  );

  return ask({ kind: 'select', title, options: currentFirst.map((value) => ({ value, label: value })) });
}

async function setUp(context: CommandContext): Promise<CommandResult> {
  const { ask, say, configuration } = context;
  const { rootOf } = await import('./server.ts');
  const current = { ...IMAGE_DEFAULTS, ...configuration.settings.imageGen };
  const unchanged = { text: say('Image generation is as it was.') };
  const typed = await ask({ kind: 'text', title: say('URL of the image server'), initial: current.baseUrl });

  if (typed === null) {
    return unchanged;
  }

  const root = rootOf(typed.trim() || current.baseUrl);

  if (!root) {
    throw new BananaError(
      'invalid_input',
      say('That is not a URL. Give one such as {0}.', IMAGE_DEFAULTS.baseUrl),
    );
  }

  const chosen = await chooseModel(context, root, current.model);

  if (chosen === null) {
    return unchanged;
  }

  const model = chosen.trim() || current.model;

  await context.saveSettings([
    [['imageGen', 'enabled'], true],
    [['imageGen', 'baseUrl'], root.href.replace(/\/$/, '')],
    [['imageGen', 'model'], model],
  ]);

  return { text: say('Image generation is on, with {0} at {1}.', model, root.host) };
}

async function disable({ saveSettings, configuration, say }: CommandContext): Promise<CommandResult> {
  await saveSettings([[['imageGen', 'enabled'], false]]);

  return {
    text: configuration.settings.imageGen?.enabled
      ? say("Image generation is still on here, because this project's settings turn it on.")
      : say('Image generation is off.'),
  };
}

export const IMAGEGEN_COMMAND: Command = {
  name: '/imagegen',
  description: 'Set up image generation, or turn it off with "disable"',

  run(context: CommandContext, argument: string): Promise<CommandResult> {
    switch (argument.toLowerCase()) {
      case '':
      case 'setup':
        return setUp(context);
      case 'disable':
        return disable(context);
      default:
        throw new BananaError('invalid_input', context.say('Use /imagegen setup or /imagegen disable.'));
    }
  },
};
