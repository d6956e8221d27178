import { type Command, type CommandContext, usageError } from '../../engine/command.ts';
import { type Choice, openChoice } from '../../engine/models/chat-models.ts';
import { Endpoint } from '../../engine/models/endpoint.ts';
import { effortSetting, priceWarning, savedEffort } from '../../engine/models/model-facts.ts';
import { findPreset } from '../../engine/models/presets.ts';
import { AUTO, selectProvider } from '../../engine/models/selection.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { EFFORTS } from '../../protocol/models.ts';

function switchTo({ session, say }: CommandContext, choice: Choice | undefined): CommandResult {
  if (choice) {
    session.models.choose(choice);
  }

  const { provider, model } = session.status;
  const name = `${provider}/${model}`;

  return { text: choice ? say('Now using {0}.', name) : say('Still using {0}.', name) };
}

async function choosePreset(context: CommandContext, provider: string): Promise<Choice> {
  const { configuration, emit, signal } = context;

  return openChoice(configuration, await selectProvider(configuration, { backend: provider }), emit, signal);
}

async function chooseModel(context: CommandContext, argument: string): Promise<Choice | undefined> {
  const [{ askAboutAuto, askForModel }, { saveChoice }] = await Promise.all([
    import('./model-menu.ts'),
    import('../../engine/models/saving.ts'),
  ]);
  const { session, configuration, ask, emit, signal, say } = context;
  const { endpoint, model: current } = session.models.current;
  const { vendor } = endpoint.server;
  const wanted =
    argument.toLowerCase() === AUTO
      ? AUTO
      : argument || (await askForModel(configuration, endpoint.server, ask, { current }));

  if (wanted === AUTO && !vendor.auto) {
    throw new BananaError('unsupported', say('{0} has no Auto Mode.', vendor.name));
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
    await saveChoice(configuration, vendor, model, await askAboutAuto(configuration, ask, vendor, model));
  }

  return { endpoint: next, model };
}

async function refreshPrices({
  session,
  configuration,
  signal,
  say,
}: CommandContext): Promise<CommandResult> {
  const { refreshCatalogue } = await import('../../providers/catalogue/refresh.ts');
  const { directories, options } = configuration;
  const { count } = await refreshCatalogue(directories.data, { env: options.host.env, signal });
  const { model } = session.models.active.origin;
  const fetched = say('Fetched the prices and windows of {0} models.', count);

  return {
    text: session.models.active.price ? fetched : `${fetched} ${say('{0} still has no price.', model)}`,
  };
}

const provider: Command = {
  name: '/provider',
  description: 'Set up and switch provider, keeping the conversation',
  betweenTurns: true,
  run: async (context, argument) =>
    switchTo(context, await (await import('./setup.ts')).changeProvider(context, argument)),
};

const model: Command = {
  name: '/model',
  aliases: ['/llm'],
  description: 'Switch to another model, to auto, or to a preset',
  betweenTurns: true,
  async run(context, argument): Promise<CommandResult> {
    if (argument === '--refresh') {
      return refreshPrices(context);
    }

    const isPreset = findPreset(argument, true)?.id === argument.toLowerCase();

    return switchTo(context, await (isPreset ? choosePreset : chooseModel)(context, argument));
  },
};

const key: Command = {
  name: '/key',
  aliases: ['/apikey'],
  description: "Save this provider's API key, or another's; --clear removes it",
  betweenTurns: true,
  run: async (context, argument) => (await import('./key-command.ts')).changeKey(context, argument),
};

const effort: Command = {
  name: '/effort',
  description: 'Set how hard the model thinks: low, medium, high, xhigh, max',
  async run(
    { session: { models }, configuration, ask, say }: CommandContext,
    argument: string,
  ): Promise<CommandResult> {
    const { vendor } = models.current.endpoint.server;
    const now = savedEffort(configuration.settings, vendor) ?? models.active.effort;
    const options = EFFORTS.map((value) => ({ value, label: value }));
    const answer =
      argument.toLowerCase() ||
      (await ask({
        kind: 'select',
        title: now ? say('Effort (now {0})', now) : say('Effort (not set)'),
        options,
        initial: now,
      }));
    const wanted = EFFORTS.find((level) => level === answer);

    if (answer === null) {
      return {};
    }

    if (!wanted) {
      throw usageError(say('There is no effort "{0}". Choose one of: {1}.', argument, EFFORTS.join(', ')));
    }

    await configuration.save([[[effortSetting(vendor)], wanted]]);

    const { effort: used, origin } = models.active;

    if (models.current.model === AUTO) {
      return { text: say('Effort: {0}, saved for later. Auto chooses its own.', wanted) };
    }

    if (!used) {
      return { text: say('Effort: {0}, saved for later. {1} has no levels.', wanted, origin.model) };
    }

    return {
      text:
        used === wanted
          ? say('Effort: {0}.', wanted)
          : say('Effort: {0}, the nearest to {1} that {2} takes.', used, wanted, origin.model),
    };
  },
};

const debug: Command = {
  name: '/debug',
  description: 'Show or hide whole tool results and routing diagnostics',
  run({ session: { models }, say }: CommandContext): CommandResult {
    models.debug = !models.debug;

    return { text: models.debug ? say('Debug is on.') : say('Debug is off.') };
  },
};

export const MODEL_COMMANDS: readonly Command[] = [provider, model, key, effort, debug];
