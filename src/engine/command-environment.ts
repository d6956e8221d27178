import type { Environment } from '../protocol/host.ts';
import { VENDORS } from '../providers/vendors.ts';

const OWN_KEY = /^(BANANA|BANYA)_\w*API_KEY$/;

/** What a command inherits: the user's environment, without the keys to their models. */
export function commandEnvironment(env: Environment): Environment {
  const isKey = (name: string): boolean =>
    OWN_KEY.test(name) || VENDORS.some((vendor) => vendor.keyVariable === name);

  return Object.fromEntries(Object.entries(env).filter(([name]) => !isKey(name)));
}
