/** One review: one request with no tools. */
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Verdict } from '../../protocol/client/review.ts';
import { BananaError } from '../../protocol/errors.ts';
import { textOf } from '../../protocol/messages.ts';
import type { ModelRequest, Provider } from '../../providers/provider.ts';
import system from './critic.md';
import { type Dossier, describe } from './dossier.ts';
import { readVerdict, type Thresholds } from './verdict.ts';

const TIME_LIMIT_MS = 90_000;
const JSON_REPLY = { temperature: 0.2, maxTokens: 32_768 };

export interface Critic {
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
    for await (const event of provider(request, AbortSignal.any([signal, deadline.signal]))) {
      reply = event.type === 'finish' ? textOf(event.message) : reply;
    }
  } catch (error) {
    throw deadline.signal.aborted ? late : error;
  } finally {
    clearTimeout(timer);
  }

  return readVerdict(concealKeys(reply, keys), thresholds);
}
