/** Has the critic judge a patch, at the session's expense. */
import { productVariable } from '../config/environment.ts';
import type { Mode } from '../protocol/client.ts';
import type { Verdict } from '../protocol/services/review.ts';
import { askCritic } from '../workflows/critic/ask.ts';
import type { Dossier } from '../workflows/critic/dossier.ts';
import type { Thresholds } from '../workflows/critic/verdict.ts';
import type { Configuration } from './configuration.ts';
import { knownKeys } from './keys.ts';
import { criticModel, openHelperChoice } from './models/helper-models.ts';
import { AUTO } from './models/selection.ts';
import type { Session } from './session.ts';

const DEFAULT_ROUNDS = 3;
const DEFAULT_THRESHOLDS: Thresholds = {
  minTotal: 88,
  minCorrectness: 23,
  minCompleteness: 19,
  maxIssueSeverity: 0.6,
};

/** A model for sub-agents serves the critic too, but does not by itself switch it on. */
export function isCriticWanted({ options, settings }: Configuration): boolean {
  const provider = productVariable(options.host.env, 'CRITIC_PROVIDER') ?? settings.critic?.provider?.trim();

  return options.commandName === 'banya' || Boolean(provider);
}

/** `code` is another name for `agent`, so it has that mode's budget until it is given its own. */
function budgetFor({ settings }: Configuration, mode: Mode): Thresholds & { rounds: number } {
  const budgets = settings.critic?.budgets;
  const rounds = mode === 'plan' || mode === 'ask' ? 0 : DEFAULT_ROUNDS;

  return { rounds, ...DEFAULT_THRESHOLDS, ...(mode === 'code' && budgets?.agent), ...budgets?.[mode] };
}

/** Rejects when the critic cannot be asked; with the code `config` where it lacks a key or an address. */
export async function reviewPatch(session: Session, dossier: Dossier, signal: AbortSignal): Promise<Verdict> {
  const { configuration } = session.services;
  const { rounds: _rounds, ...thresholds } = budgetFor(configuration, session.stance.mode);
  const keys = await knownKeys(configuration);
  const { endpoint, model } = await openHelperChoice(session, criticModel(configuration), signal);

  try {
    const named = model === AUTO ? (endpoint.server.vendor.auto?.fallback ?? model) : model;
    const provider = session.models.meter.wrap(endpoint.activate(named), 'critic');

    return await askCritic({ provider, thresholds, keys }, dossier, signal);
  } finally {
    if (endpoint !== session.models.current.endpoint) {
      endpoint.close();
    }
  }
}
