/** Apart from the rest, so that a run with no critic loads none of it. */

import type { Configuration } from '../../engine/configuration/configuration.ts';
import { productVariable } from '../../platform/environment.ts';

/** A model for sub-agents serves the critic too, but does not by itself switch it on. */
export function isCriticWanted({ options, settings }: Configuration): boolean {
  const provider = productVariable(options.host.env, 'CRITIC_PROVIDER') ?? settings.critic?.provider?.trim();

  return options.critic ?? (options.commandName === 'banya' || Boolean(provider));
}
