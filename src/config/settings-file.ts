import { join } from 'node:path';
import type { Directories } from '../platform/environment.ts';
import { readJsonFile } from './json-file.ts';
import type { Settings } from './settings.ts';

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

  const { checkedSettings } = await import('./checked-settings.ts');

  return { path, ...checkedSettings(document) };
}
