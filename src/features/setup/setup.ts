/** Sets up a provider: at the first run, and for `/provider`. Nothing is saved unless the choice can be used. */

import { type Choice, openChoice } from '../../engine/models/chat-models.ts';
import { Endpoint } from '../../engine/models/endpoint.ts';
import { AUTO, type Selection, selectProvider } from '../../engine/models/selection.ts';
import { BananaError, type Failure, failureOf } from '../../protocol/errors.ts';
import type { ModelRequest } from '../../providers/provider.ts';
import type { SetupContext } from './context.ts';
import { askForProvider, type ProviderPick } from './provider-menu.ts';
import { askForAccess, askLastQuestions, saveSelection, withModel } from './steps.ts';

const HOSTED_SECONDS = 45;
/** A local model may have to be loaded first. */
const LOCAL_SECONDS = 180;

const REQUEST: ModelRequest = {
  system: 'This is a connection test.',
  tools: [],
  messages: [{ role: 'user', content: [{ type: 'text', text: 'Reply with the word OK.' }] }],
};

const REMEDIES = ['retry', 'change', 'other', 'keep'] as const;
type Remedy = (typeof REMEDIES)[number];

/** Resolves to what went wrong. The first word of an answer is proof enough, and nothing is retried. */
async function tryChoice(
  { configuration: { say }, emit, signal }: SetupContext,
  choice: Choice,
): Promise<Failure | undefined> {
  const { vendor } = choice.endpoint.server;
  const model = choice.model === AUTO ? (vendor.auto?.fallback ?? AUTO) : choice.model;
  const seconds = vendor.isLocal ? LOCAL_SECONDS : HOSTED_SECONDS;
  const deadline = AbortSignal.timeout(seconds * 1000);
  const { provider } = choice.endpoint.activate(model);

  emit({ type: 'progress', progress: { label: say('Testing {0}', model) } });

  try {
    for await (const event of provider(REQUEST, AbortSignal.any([signal, deadline]))) {
      if (event.type === 'retry') {
        throw new BananaError('unavailable', `${event.reason}.`);
      }

      break;
    }

    emit({ type: 'notice', level: 'info', text: say('{0} answered the test.', model) });

    return undefined;
  } catch (error) {
    return deadline.aborted
      ? { code: 'unavailable', message: say('No answer came within {0} seconds.', seconds) }
      : failureOf(error);
  } finally {
    emit({ type: 'progress', progress: null });
  }
}

/** The remedy that suits the cause comes first. */
async function askForRemedy(
  { configuration: { say }, ask, emit }: SetupContext,
  { code, message }: Failure,
): Promise<Remedy> {
  const retry = { value: 'retry', label: say('Try again') };
  const change = { value: 'change', label: say('Change the key, address or model') };
  const options = [
    ...(code === 'unavailable' || code === 'quota' ? [retry, change] : [change, retry]),
    { value: 'other', label: say('Choose another provider') },
    { value: 'keep', label: say('Keep it anyway') },
  ];

  emit({ type: 'notice', level: 'warning', text: message });

  const answer = await ask({ kind: 'select', title: say('The test failed. What now?'), options });

  return REMEDIES.find((remedy) => remedy === answer) ?? 'other';
}

async function askForSelection(context: SetupContext, pick: ProviderPick): Promise<Selection | undefined> {
  const { provider, isReady, server } = pick;
  const usual = server?.selection ?? (await selectProvider(context.configuration, { provider }));

  await usual.vendor.setUp?.();

  const lacksAddress = usual.vendor.accountUrl && !usual.baseUrl;
  const selection = isReady && !lacksAddress ? usual : await askForAccess(context, usual);

  return selection && withModel(context, selection, server?.models);
}

function open({ configuration, emit, signal }: SetupContext, selection: Selection): Promise<Choice> {
  return openChoice(configuration, selection, emit, signal);
}

/** Resolves once the model answers or the user keeps it, and to undefined when they want another provider. */
async function openTested(context: SetupContext, selection: Selection): Promise<Choice | undefined> {
  const choice = await open(context, selection);

  for (;;) {
    const failure = await tryChoice(context, choice);
    const remedy = failure ? await askForRemedy(context, failure) : 'keep';

    if (remedy === 'keep') {
      return choice;
    }

    if (remedy !== 'retry') {
      choice.endpoint.close();

      const access =
        remedy === 'change' && (await askForAccess(context, selection, failure?.code === 'auth'));
      const changed = access && (await withModel(context, access));

      return changed ? openTested(context, changed) : undefined;
    }
  }
}

/** Comes back to the menu after an answer that does not work. Resolves to undefined when the user gives up. */
async function fromMenu(
  context: SetupContext,
  setUp: (pick: ProviderPick) => Promise<Choice | undefined>,
): Promise<Choice | undefined> {
  for (let pick = await askForProvider(context); pick; pick = await askForProvider(context)) {
    try {
      const choice = await setUp(pick);

      if (choice) {
        return choice;
      }
    } catch (error) {
      if (!(error instanceof BananaError)) {
        throw error;
      }

      context.emit({ type: 'notice', level: 'warning', text: error.message });
    }
  }

  return undefined;
}

async function setUpProvider(context: SetupContext, pick: ProviderPick): Promise<Choice | undefined> {
  const selection = await askForSelection(context, pick);
  const choice = selection && (await open(context, selection));

  if (choice) {
    await saveSelection(context, choice.endpoint.selection, choice.model);
  }

  return choice;
}

/** For `/provider`, which always asks for a hosted provider's key, since it is the way to replace one. */
export function changeProvider(context: SetupContext, provider: string): Promise<Choice | undefined> {
  return provider
    ? setUpProvider(context, { provider })
    : fromMenu(context, (pick) => setUpProvider(context, { ...pick, isReady: pick.server !== undefined }));
}

/** The first run. */
export function runSetup(context: SetupContext): Promise<Choice | undefined> {
  const { configuration } = context;

  return fromMenu(context, async (pick) => {
    const asked = await askForSelection(context, pick);
    const choice = asked && (await openTested(context, asked));

    if (!choice) {
      return undefined;
    }

    const { endpoint, model } = choice;
    const { selection } = endpoint;

    await saveSelection(context, selection, model);
    await configuration.save(await askLastQuestions(context, selection.vendor));

    // An endpoint reads the cache's lifetime when it is made. Any other is kept, with the model that it has loaded.
    if (selection.vendor.id === 'claude') {
      endpoint.close();

      return { endpoint: new Endpoint(configuration, selection), model };
    }

    return choice;
  });
}
