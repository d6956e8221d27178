/** The ignore rules that hold in a workspace without being written in it. Its own `.gitignore` outranks them. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { statusOf } from '../../platform/files.ts';
import { relativeName } from '../../platform/paths.ts';
import { foldersDownTo } from '../definitions/repository.ts';

/** Installed or generated, and often huge, in folders that have no `.gitignore` too. */
const DEFAULT_RULES = [
  'node_modules/',
  '.venv/',
  '__pycache__/',
  '.pytest_cache/',
  '.mypy_cache/',
  '.ruff_cache/',
];

/** The rule as seen from `parts` further down. One that cannot be carried there is dropped. */
function carryDown(rule: string, parts: string[]): string[] {
  const [, negation = '', pattern = ''] = /^(!?)(.*)$/.exec(rule) ?? [];
  const segments = pattern.replace(/^\//, '').split('/');
  const rest = segments.slice(parts.length).join('/');

  if (!pattern.trimEnd().slice(0, -1).includes('/') || pattern.startsWith('**/')) {
    return [rule];
  }

  return rest !== '' && parts.every((part, depth) => [part, '*'].includes(segments[depth] ?? ''))
    ? [`${negation}/${rest}`]
    : [];
}

/** As the text of an ignore file. */
export function inheritedRules(root: string): string {
  const foldersAbove = foldersDownTo(root).slice(0, -1);
  const inherited = foldersAbove.flatMap((folder) => {
    const path = join(folder, '.gitignore');
    const rules = statusOf(path)?.isFile() ? new TextDecoder().decode(readFileSync(path)).split(/\r?\n/) : [];

    return rules.flatMap((rule) => carryDown(rule, relativeName(folder, root).split('/')));
  });

  // A repository of dotfiles often ignores everything, which must not turn undo off for the projects below it.
  const ignoresAll = inherited.some((rule) => /^[/*]+$/.test(rule.trim()));

  return `${[...DEFAULT_RULES, ...(ignoresAll ? [] : inherited)].join('\n')}\n`;
}
