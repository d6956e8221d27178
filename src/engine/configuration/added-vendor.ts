import { readSavedKeys } from '../../config/credentials.ts';
import { requirementOf } from '../../config/json-document.ts';
import type { Settings } from '../../config/settings.ts';
import type { Directories } from '../../platform/environment.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Vendor } from '../../providers/provider.ts';
import { vendorRowSchema } from '../../providers/vendor-row.ts';
import { findVendor } from '../../providers/vendors/rows.ts';

/** Addresses that cannot serve Chat Completions, which an added provider speaks by default. */
const OTHER_FORMAT_URL = /\.(azure|amazonaws)\.com\/?$|\/anthropic|aiplatform(?!.*openapi)/i;

/** Whether `providers.<id>` is a provider of the user's own, rather than settings for the built-in one. */
export async function addsVendor(
  id: string,
  settings: Settings,
  env: Environment,
  directories: Directories,
): Promise<boolean> {
  const builtIn = findVendor(id);
  const { baseUrl, wire, name, keyVariable, models, quirks } = settings.providers?.[id] ?? {};

  if (!builtIn || !baseUrl) {
    return !builtIn;
  }

  if (id !== builtIn.id || name || keyVariable || models || quirks) {
    return true;
  }

  if (wire) {
    return wire !== builtIn.wire;
  }

  const isChat = builtIn.wire === 'chat-completions';

  if (isChat ? baseUrl.replace(/\/+$/, '') === builtIn.baseUrl : OTHER_FORMAT_URL.test(baseUrl)) {
    return false;
  }

  // An address alone may be either. An added provider with no `keyVariable` has a stored key, or none at all.
  const storedKey =
    (settings.provider === id && settings.apiKey) || (await readSavedKeys(directories))[id]?.apiKey;
  const variables = builtIn.login
    ? ['GOOGLE_APPLICATION_CREDENTIALS']
    : [builtIn.keyVariable ?? '', ...(builtIn.otherKeyVariables ?? [])];

  return Boolean(storedKey) || (!isChat && !variables.some((variable) => env[variable]?.trim()));
}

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
