/** The built-in vendors, and those that the user's settings add. */
import type { Settings } from '../../config/settings.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Vendor } from '../../providers/provider.ts';
import { findVendor, VENDORS } from '../../providers/vendors/rows.ts';

type Row = NonNullable<Settings['providers']>[string];

/** Addresses that cannot serve Chat Completions, which an added provider speaks by default. */
const OTHER_FORMAT_URL = /\.(azure|amazonaws)\.com\/?$|\/anthropic|aiplatform(?!.*openapi)/i;

/** Whether a row of the settings is a provider of the user's own, rather than settings for the built-in one. */
function addsVendor(id: string, row: Row, env: Environment): boolean {
  const builtIn = findVendor(id);

  if (!builtIn?.givesWay || !row.baseUrl) {
    return !builtIn;
  }

  if (id !== builtIn.id || [row.name, row.keyVariable, row.models, row.quirks].some(Boolean)) {
    return true;
  }

  if (row.wire) {
    return row.wire !== builtIn.wire;
  }

  // An address alone may be either. An added provider with no `keyVariable` has no credentials in the environment.
  const hasCredentials = builtIn.login ? env.GOOGLE_APPLICATION_CREDENTIALS : keyVariableSet(builtIn, env);

  return builtIn.wire !== 'chat-completions' && !hasCredentials && !OTHER_FORMAT_URL.test(row.baseUrl);
}

/** In the order in which their keys are looked for. */
export async function loadVendors(
  { providers = {} }: Settings,
  env: Environment,
): Promise<readonly Vendor[]> {
  const rows = Object.entries(providers).filter(([id, row]) => addsVendor(id, row, env));

  if (rows.length === 0) {
    return VENDORS;
  }

  const { addedVendor } = await import('./added-vendor.ts');
  const added = rows.map(([id, row]) => addedVendor(id, row));

  return [
    ...VENDORS.filter(({ givesWay }) => !givesWay),
    ...added,
    ...VENDORS.filter(({ id, givesWay }) => givesWay && !added.some((vendor) => vendor.id === id)),
  ];
}

export function vendorNamed(vendors: readonly Vendor[], id: string): Vendor | undefined {
  return vendors.find((vendor) => vendor.id === id.trim().toLowerCase()) ?? findVendor(id);
}

export function requireVendor(vendors: readonly Vendor[], id: string): Vendor {
  const vendor = vendorNamed(vendors, id);

  if (!vendor) {
    const known = vendors.flatMap((row) => (row.isMenuHidden ? [] : row.id)).join(', ');

    throw new BananaError('not_found', `There is no provider "${id}". Choose one of: ${known}.`);
  }

  return vendor;
}

export function keyVariablesOf({ keyVariable, otherKeyVariables = [] }: Vendor): string[] {
  return [...(keyVariable ? [keyVariable] : []), ...otherKeyVariables];
}

/** The first of the vendor's variables that is set. */
export function keyVariableSet(vendor: Vendor, env: Environment): string | undefined {
  return keyVariablesOf(vendor).find((name) => env[name]?.trim());
}
