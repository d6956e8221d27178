/** Asks which of a provider's models to use. */
import type { Change } from '../../config/save.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { lookUp, type Server } from '../../engine/models/connection.ts';
import { menuOf } from '../../engine/models/menu.ts';
import { infoFor, rateInWords, windowInWords } from '../../engine/models/model-facts.ts';
import { AUTO } from '../../engine/models/selection.ts';
import type { Say } from '../../i18n/language.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { ModelInfo } from '../../protocol/models.ts';
import type { Ask, SelectQuestion } from '../../protocol/questions.ts';
import type { Vendor } from '../../providers/provider.ts';

/** No model's id has a space in it. */
const OTHER = 'another id';

/** These list all that they can run. Any other server may answer chats and still have no usable list. */
const ALWAYS_LISTING = ['ollama', 'lmstudio'];
/** No id would help with a server that is not there. */
const UNREACHABLE = /^Could not reach /;

function hintOf({ price, contextWindow }: ModelInfo, say: Say): string {
  return [
    price && say('{0} in, {1} out per million tokens', rateInWords(price.input), rateInWords(price.output)),
    contextWindow && say('{0} window', windowInWords(contextWindow)),
  ]
    .filter(Boolean)
    .join(' · ');
}

async function askForId(ask: Ask, title: string): Promise<string | undefined> {
  return (await ask({ kind: 'text', title }))?.trim() || undefined;
}

/** OpenRouter lists hundreds of models, and many cannot call tools. */
async function askForOpenRouterModel(server: Server, ask: Ask, say: Say): Promise<string | undefined> {
  for (;;) {
    const model = await askForId(ask, say('Model id, such as anthropic/claude-sonnet-5.5'));

    if (!model) {
      return undefined;
    }

    const supported = await lookUp(server, ({ supportsTools }, signal) =>
      supportsTools({ ...server, model }, signal),
    );
    const details =
      supported === false
        ? say('{0} cannot call tools, so it could not read or change files.', model)
        : say('OpenRouter does not list {0}.', model);

    if (supported || (await ask({ kind: 'confirm', title: say('Use it all the same?'), details }))) {
      return model;
    }
  }
}

async function askForLocalModel(ask: Ask, say: Say): Promise<string | undefined> {
  const { recommendedLocalModel } = await import('../../engine/models/local-model.ts');
  const { model, downloadBytes } = recommendedLocalModel();
  const answer = await ask({
    kind: 'select',
    title: say('Install the llama.cpp runtime, and download a model?'),
    options: [
      {
        value: model,
        label: model,
        hint: say("fits this machine's memory, {0} GB", (downloadBytes / 1e9).toFixed(1)),
      },
      { value: OTHER, label: say('Another model…') },
    ],
  });

  return answer === OTHER
    ? askForId(ask, say('Hugging Face id, or the path of a .gguf file'))
    : (answer ?? undefined);
}

/** A free Gemini key cannot use the larger models, and nothing in a request tells such a key from a paid one. */
export async function askAboutAuto(
  { say }: Configuration,
  ask: Ask,
  vendor: Vendor,
  model: string,
): Promise<Change[]> {
  const applies = model === AUTO && (vendor.keyOf ?? vendor.id) === 'gemini';
  const isFree = applies
    ? await ask({ kind: 'confirm', title: say("Is this key on Gemini's free tier?") })
    : null;

  return isFree === null ? [] : [[['geminiFreeTier'], isFree]];
}

/** Resolves to undefined when the user backs out. `served` spares asking the server for its list. */
export async function askForModel(
  configuration: Configuration,
  server: Server,
  ask: Ask,
  { served, current }: { served?: string[]; current?: string } = {},
): Promise<string | undefined> {
  const { say } = configuration;
  const { vendor } = server;

  if (vendor.id === 'openrouter') {
    return askForOpenRouterModel(server, ask, say);
  }

  if (vendor.isEmbedded) {
    return askForLocalModel(ask, say);
  }

  const unlisted = say('The server gave no list of models. Model id');
  let models: readonly string[] = served ?? [];

  try {
    models = models.length > 0 ? models : await menuOf(server);
  } catch (error) {
    if (
      !(error instanceof BananaError) ||
      ALWAYS_LISTING.includes(vendor.id) ||
      UNREACHABLE.test(error.message)
    ) {
      throw error;
    }

    // Any other cause says only that there is no such page.
    return askForId(ask, error.code === 'auth' ? `${error.message} ${unlisted}` : unlisted);
  }

  if (models.length === 0 && ALWAYS_LISTING.includes(vendor.id)) {
    throw new BananaError('not_found', say('{0} has no models. Load one there first.', vendor.name));
  }

  if (models.length === 0) {
    return askForId(ask, unlisted);
  }

  const options: SelectQuestion['options'] = [
    ...models.map((value) => ({
      value,
      label: value,
      hint: hintOf(infoFor(configuration, vendor, value), say),
    })),
    ...(vendor.auto
      ? [{ value: AUTO, label: say('Auto'), hint: say('a small model picks one for each message') }]
      : []),
    { value: OTHER, label: say('Another id…') },
  ];
  const answer = await ask({ kind: 'select', title: say('Model'), options, initial: current });

  return answer === OTHER ? askForId(ask, say('Model id')) : (answer ?? undefined);
}
