import { join } from 'node:path';
import { withPlainSpaces } from './as-typed.ts';
import type { Directories } from './environment.ts';
import { readJsonFile } from './json-file.ts';
import { type Settings, settingsSchema } from './settings.ts';

export interface SettingsFile {
  path: string;
  settings: Settings;
  warnings: string[];
}

export function userSettingsPath(directories: Directories): string {
  return join(directories.config, 'config.json');
}

export function projectSettingsPath(workspace: string): string {
  return join(workspace, '.banana', 'settings.local.json');
}

/** A missing file holds no settings. A faulty one is an error, and is never reset. */
export async function readSettingsFile(path: string): Promise<SettingsFile> {
  const document = await readJsonFile(path);

  if (!document) {
    return { path, settings: {}, warnings: [] };
  }

  const { checkSpelling } = await import('./spelling.ts');
  const warnings = checkSpelling(document);
  const settings = document.parse(settingsSchema);

  // With a no-break space in it, a rule would be one word, and match no command.
  for (const rules of [settings.permissions?.allow, settings.permissions?.deny]) {
    rules?.splice(0, rules.length, ...rules.map(withPlainSpaces));
  }

  return { path, warnings, settings };
}
