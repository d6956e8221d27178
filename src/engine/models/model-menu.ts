/** Asks which of a provider's models to use. */
import { BananaError } from '../../protocol/errors.ts';
import type { ModelInfo } from '../../protocol/models.ts';
import type { Ask, SelectQuestion } from '../../protocol/questions.ts';
import type { Configuration } from '../configuration.ts';
import { lookUp, modelsOnServer, type Server } from './connection.ts';
import { infoFor } from './model-facts.ts';
import { AUTO } from './selection.ts';

/** No model's id has a space in it. */
const OTHER = 'another id';

export function windowInWords(tokens: number): string {
  return tokens >= 1_000_000 ? `${Math.floor(tokens / 100_000) / 10}M` : `${Math.floor(tokens / 1000)}k`;
}

function hintOf({ price, contextWindow }: ModelInfo): string {
  return [
    price && `$${price.input} in, $${price.output} out per million tokens`,
    contextWindow && `${windowInWords(contextWindow)} window`,
  ]
    .filter(Boolean)
    .join(' · ');
}

async function askForId(ask: Ask, title: string): Promise<string | undefined> {
  return (await ask({ kind: 'text', title }))?.trim() || undefined;
}

/** OpenRouter lists hundreds of models, and many cannot call tools. */
async function askForOpenRouterModel(server: Server, ask: Ask): Promise<string | undefined> {
  for (;;) {
    const model = await askForId(ask, 'Model id, such as anthropic/claude-sonnet-5.5');

    if (!model) {
      return undefined;
    }

    const supported = await lookUp(server, ({ supportsTools }, signal) =>
      supportsTools({ ...server, model }, signal),
    );
    const details =
      supported === false
        ? `${model} cannot call tools, so it could not read or change files.`
        : `OpenRouter does not list ${model}.`;

    if (supported || (await ask({ kind: 'confirm', title: 'Use it all the same?', details }))) {
      return model;
    }
  }
}

async function askForLocalModel(ask: Ask): Promise<string | undefined> {
  const { recommendedLocalModel } = await import('./local-model.ts');
  const { model, downloadBytes } = recommendedLocalModel();
  const answer = await ask({
    kind: 'select',
    title: 'Install the llama.cpp runtime, and download a model?',
    options: [
      {
        value: model,
        label: model,
        hint: `fits this machine's memory, ${(downloadBytes / 1e9).toFixed(1)} GB`,
      },
      { value: OTHER, label: 'Another model…' },
    ],
  });

  return answer === OTHER
    ? askForId(ask, 'Hugging Face id, or the path of a .gguf file')
    : (answer ?? undefined);
}

/** Resolves to undefined when the user backs out. */
export async function askForModel(
  { settings }: Configuration,
  server: Server,
  ask: Ask,
): Promise<string | undefined> {
  const { vendor } = server;

  if (vendor.id === 'openrouter') {
    return askForOpenRouterModel(server, ask);
  }

  if (vendor.id === 'local') {
    return askForLocalModel(ask);
  }

  const models = vendor.models.length > 0 ? vendor.models : await modelsOnServer(server);

  if (models.length === 0) {
    throw new BananaError('config', `${vendor.name} has no models. Load one there first.`);
  }

  const options: SelectQuestion['options'] = [
    ...models.map((value) => ({ value, label: value, hint: hintOf(infoFor(settings, vendor, value)) })),
    ...(vendor.auto
      ? [{ value: AUTO, label: 'Auto', hint: 'a small model picks one for each message' }]
      : []),
    { value: OTHER, label: 'Another id…' },
  ];
  const answer = await ask({ kind: 'select', title: 'Model', options });

  return answer === OTHER ? askForId(ask, 'Model id') : (answer ?? undefined);
}
