/** Where other agents keep their instruction files. This loads at every start, and reads none of them. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ImportedInstructions } from '../../engine/configuration/imported.ts';
import { statusOf } from '../../platform/files.ts';
import { ancestorsOf, namesIn } from '../../platform/paths.ts';
import type { Host } from '../../protocol/host.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import { claudeHome, codexHome } from './homes.ts';

const NAMES = ['claude.md', 'gemini.md', 'claude.local.md'];
const MAX_RULES_DEPTH = 3;

function rulesIn(folder: string, depth = 1): string[] {
  return namesIn(folder)
    .sort()
    .flatMap((name) => {
      const path = join(folder, name);

      return /\.md$/i.test(name) ? path : depth < MAX_RULES_DEPTH ? rulesIn(path, depth + 1) : [];
    });
}

function inClaudeFolder(folder: string): string[] {
  // Asking first is far quicker than a listing that fails.
  const names = existsSync(folder) ? namesIn(folder) : [];

  return [
    ...names.filter((name) => name.toLowerCase() === 'claude.md').map((name) => join(folder, name)),
    ...(names.includes('rules') ? rulesIn(join(folder, 'rules')) : []),
  ];
}

export function findInstructions(host: Host, origin: string): ImportedInstructions {
  function inFolder(folder: string, isNested: boolean): string[] {
    const names = namesIn(folder);
    const own = join(folder, '.claude');

    return [
      ...(!isNested && names.includes('.claude') && own !== claudeHome(host) ? inClaudeFolder(own) : []),
      ...NAMES.flatMap((wanted) => names.filter((name) => name.toLowerCase() === wanted)).map((name) =>
        join(folder, name),
      ),
    ];
  }

  return {
    inFolder,
    ofUser: () => [
      ...inClaudeFolder(claudeHome(host)),
      ...[join(codexHome(host), 'AGENTS.md'), join(host.home, '.gemini', 'GEMINI.md')].filter(existsSync),
    ],
    // These folders may be huge, so they are not listed. Anyone may write in some of them, such as /tmp.
    above: () =>
      ancestorsOf(foldersDownTo(origin)[0])
        .toReversed()
        .flatMap((folder) => [join(folder, 'CLAUDE.md'), join(folder, 'CLAUDE.local.md')])
        .filter((path) => existsSync(path) && statusOf(path)?.uid === statusOf(origin)?.uid),
  };
}
