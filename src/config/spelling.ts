/** Finds keys that look like slips, since an unknown key is otherwise kept and ignored. */
import { closest, distance } from 'fastest-levenshtein';
import type { JsonDocument, KeyPath } from './json-document.ts';
import { permissionSettingsSchema, providerSettingsSchema, settingsSchema } from './settings.ts';

const MAX_SLIPS = 2;

/** Keys of Banana Code's that are within two letters of one of ours, yet no slip. */
const FOREIGN_KEYS = ['mode'];

const RULE_KEYS = Object.keys(permissionSettingsSchema.shape);

function likelyMeaning(key: string, known: string[]): string | undefined {
  const fold = (name: string): string => name.toLowerCase().replace(/[-_\s]/g, '');
  const nearest = closest(fold(key), known.map(fold));

  return distance(fold(key), nearest) <= MAX_SLIPS ? known.find((name) => fold(name) === nearest) : undefined;
}

function unknownKeys(document: JsonDocument, keyPath: KeyPath, known: string[]): string[] {
  return document.keysAt(keyPath).filter((key) => !known.includes(key) && !FOREIGN_KEYS.includes(key));
}

function warningsAt(document: JsonDocument, keyPath: KeyPath, known: string[]): string[] {
  return unknownKeys(document, keyPath, known).flatMap((key) => {
    const meant = likelyMeaning(key, known);
    const place = document.placeOf([...keyPath, key]);

    return meant ? [`${place}: "${key}" is not a setting and is ignored. Did you mean "${meant}"?`] : [];
  });
}

/** Returns warnings. A slip that could switch off a permission rule is thrown instead. */
export function checkSpelling(document: JsonDocument): string[] {
  const topKeys = Object.keys(settingsSchema.shape);

  for (const key of unknownKeys(document, [], topKeys)) {
    if (likelyMeaning(key, topKeys) === 'permissions' || RULE_KEYS.includes(key.split('.').at(-1) ?? '')) {
      throw document.fault([key], `"${key}" is not a setting; rules go inside "permissions"`);
    }
  }

  for (const key of document.keysAt(['permissions'])) {
    if (!RULE_KEYS.includes(key)) {
      throw document.fault(
        ['permissions', key],
        `"permissions.${key}" is not one of ${RULE_KEYS.join(', ')}`,
      );
    }
  }

  return [
    ...warningsAt(document, [], topKeys),
    ...document
      .keysAt(['providers'])
      .flatMap((id) => warningsAt(document, ['providers', id], Object.keys(providerSettingsSchema.shape))),
  ];
}
