/** The built-in vendors, and those that the user's settings add. */
import type { Settings } from '../../config/settings.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Vendor } from '../../providers/provider.ts';
import { findVendor, VENDORS } from '../../providers/vendors/rows.ts';

export async function loadVendors({ providers = {} }: Settings): Promise<readonly Vendor[]> {
  const added = Object.entries(providers).filter(([id]) => !findVendor(id));

  if (added.length === 0) {
    return VENDORS;
  }

  const { addedVendor } = await import('./added-vendor.ts');

  return [...VENDORS, ...added.map(([id, row]) => addedVendor(id, row))];
}

export function vendorNamed(vendors: readonly Vendor[], id: string): Vendor | undefined {
  return findVendor(id) ?? vendors.find((vendor) => vendor.id === id.trim().toLowerCase());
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
