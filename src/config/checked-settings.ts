/** Turns a settings document into settings, or into an error that names the line. */
import { withPlainSpaces } from './as-typed.ts';
import type { JsonDocument } from './json-document.ts';
import { problemOf } from './rules.ts';
import { type Settings, settingsSchema } from './settings.ts';
import { checkSpelling } from './spelling.ts';

export function checkedSettings(document: JsonDocument): { settings: Settings; warnings: string[] } {
  const warnings = checkSpelling(document);
  const settings = document.parse(settingsSchema);

  for (const list of ['allow', 'deny'] as const) {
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
