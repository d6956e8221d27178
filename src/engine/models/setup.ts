/** Asks for a provider, its address or key, and a model, and saves them. */
import { saveKey } from '../../config/credentials.ts';
import type { Change } from '../../config/save.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import type { Ask } from '../../protocol/questions.ts';
import type { Vendor } from '../../providers/vendors.ts';
import type { Configuration } from '../configuration.ts';
import { type Choice, openChoice } from './chat-models.ts';
import { checkedUrl, serverFor } from './connection.ts';
import { askForModel } from './model-menu.ts';
import { saveChoice } from './saving.ts';
import { AUTO, type Selection, selectProvider } from './selection.ts';

const TYPED = 'set-up';

export interface SetupContext {
  configuration: Configuration;
  ask: Ask;
  emit(event: TurnEvent): void;
  signal: AbortSignal;
}

function hintOf({ id, wire, login, isLocal }: Vendor): string {
  if (id === 'local') {
    return 'runs on this machine, with no key or server';
  }

  if (login || wire === 'own') {
    return 'uses your own sign-in';
  }

  return isLocal ? 'a server that you run' : 'hosted, needs a key';
}

/** Each step resolves to undefined when the user backs out. */
async function askForAddress(
  { configuration, ask }: SetupContext,
  selection: Selection,
): Promise<Selection | undefined> {
  const { vendor, baseUrl } = selection;

  if (!vendor.isLocal || vendor.wire === 'own') {
    return selection;
  }

  const answer = await ask({ kind: 'text', title: 'Server address', initial: baseUrl });

  return answer === null
    ? undefined
    : selectProvider(configuration, { provider: vendor.id, baseUrl: checkedUrl(answer.trim()) });
}

async function askForKey({ ask }: SetupContext, selection: Selection): Promise<Selection | undefined> {
  const { vendor, key } = selection;

  if (!vendor.keyVariable) {
    return selection;
  }

  const blank = key
    ? ` (leave blank to keep the one from ${key.source})`
    : vendor.needsKey
      ? ''
      : ' (leave blank for none)';
  const answer = (
    await ask({ kind: 'text', title: `API key for ${vendor.name}${blank}`, secret: true })
  )?.trim();

  return answer === undefined
    ? undefined
    : { ...selection, key: answer ? { value: answer, source: TYPED } : key };
}

/** A free Gemini key cannot use the larger models, and nothing in a request tells such a key from a paid one. */
export async function askAboutAuto(ask: Ask, vendor: Vendor, model: string): Promise<Change[]> {
  const applies = model === AUTO && (vendor.keyOf ?? vendor.id) === 'gemini';
  const isFree = applies ? await ask({ kind: 'confirm', title: "Is this key on Gemini's free tier?" }) : null;

  return isFree === null ? [] : [[['geminiFreeTier'], isFree]];
}

/** Nothing is saved unless the choice can be used. */
export async function setUpProvider(context: SetupContext, provider: string): Promise<Choice | undefined> {
  const { configuration, ask, emit, signal } = context;
  const usual = await selectProvider(configuration, { provider });

  await usual.vendor.setUp?.();

  const addressed = await askForAddress(context, usual);
  const selection = addressed && (await askForKey(context, addressed));
  const model =
    selection && (await askForModel(configuration, serverFor(configuration, selection, signal), ask));

  if (!selection || !model) {
    return undefined;
  }

  const { vendor, baseUrl, key } = selection;
  const choice = await openChoice(
    configuration,
    { ...selection, model, baseUrlIsForThisRun: false },
    emit,
    signal,
  );
  const isMoved = baseUrl !== usual.baseUrl;
  const moves: Change[] = isMoved ? [[['providers', vendor.id, 'baseUrl'], baseUrl]] : [];

  await saveChoice(configuration, vendor, choice.model, [
    ...moves,
    ...(await askAboutAuto(ask, vendor, model)),
  ]);

  // The key of a server's old address must not follow it to a new one.
  if (key?.source === TYPED || (isMoved && !key && usual.key)) {
    await saveKey(configuration.directories, vendor.keyOf ?? vendor.id, key?.value ?? '');
  }

  return choice;
}

/** Starts over after an answer that does not work. Resolves to undefined when the user gives up. */
export async function runSetup(context: SetupContext): Promise<Choice | undefined> {
  const offered = context.configuration.vendors.filter((vendor) => !vendor.isMenuHidden);
  const options = offered
    .toSorted((first, second) => Number(second.id === 'local') - Number(first.id === 'local'))
    .map((vendor) => ({ value: vendor.id, label: vendor.name, hint: hintOf(vendor) }));

  for (;;) {
    const provider = await context.ask({ kind: 'select', title: 'Choose a provider', options });

    try {
      const choice = provider === null ? undefined : await setUpProvider(context, provider);

      if (choice || provider === null) {
        return choice;
      }
    } catch (error) {
      if (!(error instanceof BananaError)) {
        throw error;
      }

      context.emit({ type: 'notice', level: 'warning', text: error.message });
    }
  }
}
