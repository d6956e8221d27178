/** `banana doctor`: tries each thing that a chat needs, and says how to mend what fails. */

import type { Configuration } from '../../engine/configuration/configuration.ts';
import { openWorkspace } from '../../engine/configuration/workspace.ts';
import { lookUp, modelsOnServer } from '../../engine/models/connection.ts';
import { type ActiveModel, Endpoint } from '../../engine/models/endpoint.ts';
import { AUTO, NO_MODEL, selectModel } from '../../engine/models/selection.ts';
import { figure } from '../../i18n/table.ts';
import { runGit } from '../../platform/git.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import { tryToolRoundTrip } from './tool-round-trip.ts';

/** The first request takes about 3,000 tokens, and one page of a file up to 13,000. */
const MIN_USEFUL_WINDOW = 16_000;

export interface Finding {
  name: string;
  /** A `warning` leaves the chat working, with less. */
  outcome: 'ok' | 'warning' | 'failed' | 'skipped';
  text: string;
}

type Result = Omit<Finding, 'name'>;

const ok = (text: string): Result => ({ outcome: 'ok', text });

function describeKey({ selection: { vendor, key } }: Endpoint): Result {
  const none = vendor.login || vendor.id === 'claude-cli' ? 'uses your own sign-in' : 'is used with no key';

  return ok(key ? `${vendor.name}, with the key from ${key.source}.` : `${vendor.name} ${none}.`);
}

async function checkServer({ server }: Endpoint, model: string): Promise<Result> {
  const { vendor } = server;

  if (vendor.wire === 'own' || vendor.login || vendor.hasNoList) {
    return { outcome: 'skipped', text: 'It has no list of models to ask for; the next checks try it.' };
  }

  try {
    const models = await modelsOnServer(server);
    const isListed = models.some((id) => id === model || id === `${model}:latest`);

    return isListed || !vendor.isLocal
      ? ok('It answers.')
      : {
          outcome: 'warning',
          text: `It answers, but does not list ${model}. It has: ${models.join(', ') || 'none'}.`,
        };
  } catch (error) {
    if (error instanceof BananaError && error.code === 'rejected') {
      return ok('It answers, but has no list of models.');
    }

    throw error;
  }
}

async function checkWindow({ server }: Endpoint, { origin, info }: ActiveModel): Promise<Result> {
  const connection = { ...server, model: origin.model };
  const real = await (server.vendor.isEmbedded
    ? import('../../providers/embedded/adapter.ts').then(({ contextWindowOf }) => contextWindowOf(connection))
    : lookUp(server, ({ contextWindowOf }, signal) => contextWindowOf(connection, signal))
  ).catch(() => undefined);
  const tokens = real ?? info.contextWindow;

  if (tokens === undefined) {
    return { outcome: 'warning', text: 'Neither the server nor the catalogue tells it.' };
  }

  const size = `${figure(tokens)} tokens, by ${real ? 'the server' : 'the catalogue'}.`;
  const remedy = /ollama|^local$/.test(server.vendor.id)
    ? `Raise providers.${server.vendor.id}.contextWindow in the settings`
    : 'Load the model with a larger context';

  return tokens >= MIN_USEFUL_WINDOW
    ? ok(size)
    : {
        outcome: 'warning',
        text: `${size} Real work needs ${figure(MIN_USEFUL_WINDOW)} or more. ${remedy}, or choose another model.`,
      };
}

async function checkSandbox(configuration: Configuration): Promise<Result> {
  const workspace = openWorkspace(configuration, 'doctor');

  try {
    const sandbox = await workspace.sandboxAvailability();

    return sandbox.available ? ok('It works.') : { outcome: 'warning', text: sandbox.reason };
  } finally {
    await workspace.close();
  }
}

async function checkGit({ options }: Configuration): Promise<Result> {
  const git = await runGit(['--version'], { env: options.host.env }).catch(() => undefined);

  return git?.code === 0
    ? ok(`${git.stdout.toString().trim()}.`)
    : {
        outcome: 'warning',
        text: 'It cannot be run, so no turn can be undone. Install git, and put it on PATH.',
      };
}

/** Reports each finding as it is made. Resolves to whether none failed. */
export async function runDoctor(
  configuration: Configuration,
  report: (finding: Finding) => void,
  emit: (event: TurnEvent) => void,
): Promise<boolean> {
  const { signal } = new AbortController();
  let chosen: { endpoint: Endpoint; model: ActiveModel } | undefined;
  let isHealthy = true;

  async function check(name: string, attempt: () => Promise<Result>): Promise<void> {
    const result = await attempt().catch((error): Result => ({ outcome: 'failed', text: messageOf(error) }));

    isHealthy &&= result.outcome !== 'failed';
    report({ name, ...result });
  }

  function checkModel(
    name: string,
    attempt: (endpoint: Endpoint, model: ActiveModel) => Promise<Result>,
  ): Promise<void> {
    return check(name, async () =>
      chosen
        ? attempt(chosen.endpoint, chosen.model)
        : { outcome: 'skipped', text: 'Mend the failure above first.' },
    );
  }

  await check('Provider', async () => {
    const selection = await selectModel(configuration);

    if (!selection) {
      throw new Error(NO_MODEL);
    }

    const endpoint = new Endpoint(configuration, selection);
    const model = await endpoint.prepare(
      selection.model === AUTO ? selection.vendor.auto?.fallback : selection.model,
      emit,
      signal,
    );

    const active = endpoint.activate(model, 'low');
    const isNamed = selection.model !== AUTO && model !== selection.defaultModel;
    const provider = isNamed
      ? active.provider
      : endpoint.following(model, (id) => endpoint.activate(id, 'low').provider, emit);

    chosen = { endpoint, model: { ...active, provider } };

    return describeKey(endpoint);
  });
  await checkModel('Server', (endpoint, { origin }) => checkServer(endpoint, origin.model));

  if (!isHealthy) {
    chosen?.endpoint.close();
    chosen = undefined;
  }

  await checkModel('Tool call', async (_, model) => ok(await tryToolRoundTrip(model, signal)));
  await checkModel('Context window', (endpoint, { origin }) =>
    checkWindow(endpoint, endpoint.activate(endpoint.inPlaceOf(origin.model))),
  );
  chosen?.endpoint.close();
  await check('Sandbox', () => checkSandbox(configuration));
  await check('Git', () => checkGit(configuration));

  return isHealthy;
}
