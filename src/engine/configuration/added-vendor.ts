import { requirementOf } from '../../config/json-document.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Vendor } from '../../providers/provider.ts';
import { vendorRowSchema } from '../../providers/vendor-row.ts';
import { findVendor } from '../../providers/vendors/rows.ts';

/** A row under `providers` that describes a provider of the user's own. */
export function addedVendor(id: string, row: Record<string, unknown>): Vendor {
  const result = vendorRowSchema.safeParse(row);

  if (!result.success) {
    const [issue] = result.error.issues;
    const key = ['providers', id, ...(issue?.path ?? [])].join('.');

    throw new BananaError(
      'config',
      `"${id}" ${findVendor(id) ? 'describes a provider of your own' : 'is not a built-in provider, so it adds one'}, and the setting "${key}" ${requirementOf(issue)}.`,
    );
  }

  const { name = id, ...rest } = result.data;

  return { ...rest, id: id.toLowerCase(), name, needsKey: rest.keyVariable !== undefined };
}
