import { updateJsonFile } from '../../config/save.ts';
import type { CommandResult } from '../../protocol/client.ts';
import { BananaError } from '../../protocol/errors.ts';
import { EFFORTS } from '../../protocol/models.ts';
import { type Choice, openChoice } from '../models/chat-models.ts';
import { Endpoint } from '../models/endpoint.ts';
import { effortSetting, priceWarning } from '../models/model-facts.ts';
import { askForModel } from '../models/model-menu.ts';
import { findPreset } from '../models/presets.ts';
import { saveChoice } from '../models/saving.ts';
import { AUTO, selectProvider } from '../models/selection.ts';
import { askAboutAuto, runSetup, setUpProvider } from '../models/setup.ts';
import type { Command, CommandContext } from './command.ts';

function switchTo({ session }: CommandContext, choice: Choice | undefined): CommandResult {
  if (choice) {
    session.models.choose(choice);
  }

  const { provider, model } = session.status;

  return { text: `${choice ? 'Now' : 'Still'} using ${provider}/${model}.` };
}

async function choosePreset(context: CommandContext, provider: string): Promise<Choice> {
  const { configuration, emit, signal } = context;

  return openChoice(configuration, await selectProvider(configuration, { backend: provider }), emit, signal);
}

async function chooseModel(context: CommandContext, argument: string): Promise<Choice | undefined> {
  const { session, configuration, ask, emit, signal } = context;
  const { endpoint } = session.models.current;
  const { vendor } = endpoint.server;
  const wanted =
    argument.toLowerCase() === AUTO
      ? AUTO
      : argument || (await askForModel(configuration, endpoint.server, ask));

  if (wanted === AUTO && !vendor.auto) {
    throw new BananaError('config', `${vendor.name} has no Auto Mode.`);
  }

  if (!wanted) {
    return undefined;
  }

  // A new endpoint, so that a model or a program that the old one holds in memory is let go.
  const next = new Endpoint(configuration, endpoint.selection);
  const model = await next.prepare(wanted, emit, signal);
  const warning = priceWarning(vendor, model);

  if (warning) {
    emit({ type: 'notice', level: 'warning', text: warning });
  }

  // What flags chose is for this run only, so a model is saved only beside the provider that is saved.
  if (
    !endpoint.selection.baseUrlIsForThisRun &&
    (configuration.user.settings.provider ?? vendor.id) === vendor.id
  ) {
    await saveChoice(configuration, vendor, model, await askAboutAuto(ask, vendor, model));
  }

  return { endpoint: next, model };
}

const provider: Command = {
  name: '/provider',
  description: 'Set up and switch provider, keeping the conversation',
  run: (context: CommandContext, argument: string): Promise<CommandResult> =>
    context.session.betweenTurns('/provider', async () =>
      switchTo(context, await (argument ? setUpProvider(context, argument) : runSetup(context))),
    ),
};

const model: Command = {
  name: '/model',
  description: 'Switch to another model, to auto, or to a preset',
  run: (context: CommandContext, argument: string): Promise<CommandResult> =>
    context.session.betweenTurns('/model', async () => {
      const isPreset = findPreset(argument, true)?.id === argument.toLowerCase();

      return switchTo(context, await (isPreset ? choosePreset : chooseModel)(context, argument));
    }),
};

const effort: Command = {
  name: '/effort',
  description: `Set how hard the model thinks: ${EFFORTS.join(', ')}`,
  async run(
    { session: { models }, configuration, ask }: CommandContext,
    argument: string,
  ): Promise<CommandResult> {
    const options = EFFORTS.map((value) => ({ value, label: value }));
    const answer =
      argument.toLowerCase() ||
      (await ask({ kind: 'select', title: `Effort (now ${models.active.effort ?? 'not set'})`, options }));
    const wanted = EFFORTS.find((level) => level === answer);

    if (answer === null) {
      return {};
    }

    if (!wanted) {
      throw new BananaError(
        'config',
        `There is no effort "${argument}". Choose one of: ${EFFORTS.join(', ')}.`,
      );
    }

    await updateJsonFile(configuration.user.path, () => [
      [[effortSetting(models.current.endpoint.server.vendor)], wanted],
    ]);
    await configuration.reloadUserSettings();

    const { effort: used, info, origin } = models.active;

    if (models.current.model === AUTO || info.efforts?.length === 0) {
      return {
        text: `Effort: ${wanted}, saved for later. ${models.current.model === AUTO ? 'Auto chooses its own' : `${origin.model} has no levels`}.`,
      };
    }

    return {
      text:
        used === wanted
          ? `Effort: ${wanted}.`
          : `Effort: ${used}, the nearest to ${wanted} that ${origin.model} takes.`,
    };
  },
};

const debug: Command = {
  name: '/debug',
  description: 'Show or hide whole tool results and routing diagnostics',
  run({ session: { models } }: CommandContext): CommandResult {
    models.debug = !models.debug;

    return { text: `Debug is ${models.debug ? 'on' : 'off'}.` };
  },
};

export const MODEL_COMMANDS: readonly Command[] = [provider, model, effort, debug];
