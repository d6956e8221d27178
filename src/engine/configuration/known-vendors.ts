/** The built-in vendors, and those that the user's settings add. */
import type { Settings } from '../../config/settings.ts';
import type { Directories } from '../../platform/environment.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Vendor } from '../../providers/provider.ts';
import { findVendor, VENDORS } from '../../providers/vendors/rows.ts';

/** In the order in which their keys are looked for. */
export async function loadVendors(
  settings: Settings,
  env: Environment,
  directories: Directories,
): Promise<readonly Vendor[]> {
  const rows = Object.entries(settings.providers ?? {}).filter(
    ([id]) => findVendor(id)?.givesWay ?? !findVendor(id),
  );

  if (rows.length === 0) {
    return VENDORS;
  }

  const { addedVendor, addsVendor } = await import('./added-vendor.ts');
  const added: Vendor[] = [];

  for (const [id, row] of rows) {
    if (await addsVendor(id, settings, env, directories)) {
      added.push(addedVendor(id, row));
    }
  }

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
