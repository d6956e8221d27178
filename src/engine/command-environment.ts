import type { Environment } from '../protocol/host.ts';
import type { Configuration } from './configuration.ts';
import { keyVariablesOf } from './models/known-vendors.ts';

/** Our own variables, and the tokens of the `claude` program. */
const OWN_KEY = /^((BANANA|BANYA)_\w*API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN)$/;

function holdsKey({ vendors }: Configuration, name: string): boolean {
  return OWN_KEY.test(name) || vendors.some((vendor) => keyVariablesOf(vendor).includes(name));
}

/** What a command inherits: the user's environment, without the keys to their models. */
export function commandEnvironment(configuration: Configuration): Environment {
  return Object.fromEntries(
    Object.entries(configuration.options.host.env).filter(([name]) => !holdsKey(configuration, name)),
  );
}

/** The keys that `commandEnvironment` leaves out. */
export function keysIn(configuration: Configuration): string[] {
  return Object.entries(configuration.options.host.env).flatMap(([name, value]) =>
    value && holdsKey(configuration, name) ? value.trim() : [],
  );
}
