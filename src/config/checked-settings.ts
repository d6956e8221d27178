/** Turns a settings document into settings, or into an error that names the line. */

import { closest, distance } from 'fastest-levenshtein';
import { withPlainSpaces } from './as-typed.ts';
import type { JsonDocument, KeyPath } from './json-document.ts';
import { problemOf } from './rules.ts';
import {
  permissionSettingsSchema,
  providerSettingsSchema,
  type Settings,
  settingsSchema,
} from './settings.ts';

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

/** Warns of keys that look like slips, which are otherwise ignored. Throws for one that could switch off a rule. */
function checkSpelling(document: JsonDocument): string[] {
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

export function checkedSettings(document: JsonDocument): { settings: Settings; warnings: string[] } {
  const warnings = checkSpelling(document);
  const settings = document.parse(settingsSchema);

  for (const list of ['allow', 'ask', 'deny'] as const) {
    const rules = settings.permissions?.[list] ?? [];

    for (const [index, rule] of rules.entries()) {
      const problem = problemOf(rule, list);

      if (problem) {
        throw document.fault(['permissions', list, index], problem);
      }

      rules[index] = withPlainSpaces(rule);
    }
  }

  return { settings, warnings };
}
