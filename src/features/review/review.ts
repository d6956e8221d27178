/** Has the critic judge a patch, at the session's expense. */

import { join } from 'node:path';
import type { MeteredModel } from '../../agent/meter.ts';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import {
  closeHelperChoice,
  criticModel,
  openHelperChoice,
  withCriticRemedy,
} from '../../engine/helper-models.ts';
import type { Choice } from '../../engine/models/chat-models.ts';
import { AUTO } from '../../engine/models/selection.ts';
import type { Mode } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { textOf } from '../../protocol/messages.ts';
import type { Verdict } from '../../protocol/review.ts';
import { withContinuations } from '../../providers/continuations.ts';
import type { ModelRequest, Provider } from '../../providers/provider.ts';
import system from './critic.md';
import { type Dossier, describe, withoutFiles } from './dossier.ts';
import { readVerdict, type Thresholds } from './verdict.ts';

const TIME_LIMIT_MS = 90_000;
const JSON_REPLY = { temperature: 0.2, maxTokens: 32_768 };

interface Critic {
  provider: Provider;
  thresholds: Thresholds;
  /** The user's keys, which the critic must not see. */
  keys: readonly string[];
}

export async function askCritic(critic: Critic, dossier: Dossier, signal: AbortSignal): Promise<Verdict> {
  const { provider, thresholds, keys } = critic;
  const request: ModelRequest = {
    system,
    tools: [],
    messages: [{ role: 'user', content: [{ type: 'text', text: describe(dossier, thresholds, keys) }] }],
    json: JSON_REPLY,
  };
  const deadline = new AbortController();
  const late = new BananaError('unavailable', `The critic gave no verdict within ${TIME_LIMIT_MS / 1000} s.`);
  const timer = setTimeout(() => deadline.abort(late), TIME_LIMIT_MS);
  let reply = '';

  try {
    for await (const event of withContinuations(provider)(
      request,
      AbortSignal.any([signal, deadline.signal]),
    )) {
      reply = event.type === 'finish' ? textOf(event.message) : reply;
    }
  } catch (error) {
    throw deadline.signal.aborted ? late : error;
  } finally {
    clearTimeout(timer);
  }

  return readVerdict(concealKeys(reply, keys), thresholds);
}

export { MAX_FILES } from './dossier.ts';
export { feedbackOf, verdictMarkdown, verdictText } from './wording.ts';

const DEFAULT_ROUNDS = 3;
const DEFAULT_THRESHOLDS: Thresholds = {
  minTotal: 88,
  minCorrectness: 23,
  minCompleteness: 19,
  maxIssueSeverity: 0.6,
};

/** `code` is another name for `agent`, so it has that mode's budget until it is given its own. */
export function budgetFor({ settings }: Configuration, mode: Mode): Thresholds & { rounds: number } {
  const budgets = settings.critic?.budgets;
  const rounds = mode === 'plan' || mode === 'ask' ? 0 : DEFAULT_ROUNDS;

  return { rounds, ...DEFAULT_THRESHOLDS, ...(mode === 'code' && budgets?.agent), ...budgets?.[mode] };
}

async function criticOf(session: ChatContext, { endpoint, model, isDefault }: Choice): Promise<Provider> {
  const { server } = endpoint;
  const metered = (active: MeteredModel): Provider => session.models.meter.wrap(active, 'critic');
  const ask = (id: string): Provider => metered(endpoint.activate(id));

  if (server.vendor.id === 'claude-cli') {
    const { claudeCall } = await import('./claude-call.ts');

    return metered({ ...endpoint.activate(model), provider: claudeCall(server, model) });
  }

  if (model === AUTO) {
    return endpoint.following(server.vendor.auto?.fallback ?? model, ask, session.emit);
  }

  return isDefault ? endpoint.following(model, ask, session.emit) : ask(model);
}

/** Rejects when the critic cannot be asked; with the code `config` where it lacks a key, an address or its program. */
export async function reviewPatch(
  session: ChatContext,
  dossier: Dossier,
  signal: AbortSignal,
): Promise<Verdict> {
  const { configuration } = session;
  const { root, protectedPaths } = session.workspace;
  const { rounds: _rounds, ...thresholds } = budgetFor(configuration, session.permissionState.mode);
  const shown = withoutFiles(dossier, (path) => protectedPaths.covers(join(dossier.directory ?? root, path)));
  const keys = [...new Set([...(await knownKeys(configuration)), ...session.secrets.keys])];
  const choice = await openHelperChoice(session, criticModel(configuration), signal).catch(withCriticRemedy);

  try {
    const provider = await criticOf(session, choice);

    return await askCritic({ provider, thresholds, keys }, shown, signal);
  } finally {
    closeHelperChoice(session, choice);
  }
}
