/** The npm project that holds the plugins, and the list of those to load. */

import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { type ParseError, parse } from 'jsonc-parser/lib/esm/main.js';
import * as z from 'zod/mini';
import { readSettingsText } from '../../config/json-file.ts';
import type { Directories } from '../../platform/environment.ts';
import { tryOr } from '../../platform/fallback.ts';
import { replaceFile } from '../../platform/files.ts';
import { BananaError } from '../../protocol/errors.ts';

const NAMES = z.array(z.string().check(z.trim(), z.minLength(1)));

export function pluginsDirectory({ config }: Directories): string {
  return join(config, 'plugins');
}

function listPath({ config }: Directories): string {
  return join(config, 'plugins.json');
}

export function readPluginNames(directories: Directories): string[] {
  const path = listPath(directories);
  const errors: ParseError[] = [];
  const value = parse(readSettingsText(path) ?? '', errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  const names = NAMES.safeParse(value ?? []);

  if (errors.length > 0 || !names.success) {
    throw new BananaError(
      'config',
      `${path} must hold a JSON array of package names. The file was left as it is.`,
    );
  }

  return [...new Set(names.data)];
}

export function writePluginNames(directories: Directories, names: string[]): void {
  const path = listPath(directories);

  // A dotfile manager's symlink stays a symlink.
  replaceFile(
    existsSync(path) ? realpathSync(path) : path,
    Buffer.from(`${JSON.stringify(names, null, 2)}\n`),
  );
}

/** Undefined for a package that is not installed. */
export function installedVersion(directories: Directories, name: string): string | undefined {
  const path = join(pluginsDirectory(directories), 'node_modules', name, 'package.json');

  return tryOr(() => String(JSON.parse(readSettingsText(path) ?? '').version ?? ''), undefined);
}
