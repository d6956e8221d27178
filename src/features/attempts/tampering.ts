/** Finds the changes by which an attempt may have weakened the check that judges it. */

import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { tryJson } from '../../platform/fallback.ts';
import type { FileChange } from '../../protocol/receipt.ts';
import { isRunnerSettings, isTestFile } from '../../workspace/test-files.ts';

const MANIFEST_KEYS = ['scripts', 'jest', 'mocha', 'ava', 'vitest'];
const TOOL_SECTION = /^\[(tool[.:](pytest|mypy|ruff|coverage|pyright|tox)|mypy|flake8)/;

export interface Versions {
  /** Paths are from the top of the checkout. Empty where there is no such file. */
  before(path: string): Promise<string>;
  after(path: string): Promise<string>;
}

const manifestOf = (text: string): Record<string, unknown> => ({ ...tryJson<object>(text.trim()) });

/** Of a file that also lists dependencies, the part that sets up checks. */
function setUpIn(name: string, text: string): unknown {
  return name === 'package.json'
    ? MANIFEST_KEYS.map((key) => manifestOf(text)[key])
    : text
        .split(/^(?=\[)/m)
        .filter((section) => TOOL_SECTION.test(section))
        .map((section) => section.trim());
}

function wordsOf(command: string): string[] {
  return [...command.matchAll(/"([^"]*)"|'([^']*)'|[^\s;&|()<>="']+/g)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
}

/** The words of the command, and of the package scripts that it leads to. */
async function namedBy(command: string, folder: string, versions: Versions): Promise<Set<string>> {
  const { scripts } = manifestOf(await versions.before(join(folder, 'package.json')));
  const bodies = new Map(Object.entries(scripts ?? {}));
  const words = new Set(wordsOf(command));

  for (const word of words) {
    for (const inner of wordsOf(String(bodies.get(word) ?? ''))) {
      words.add(inner);
    }
  }

  return new Set([...words].map((word) => join(folder, word)));
}

/** A new test does not count, unlike new settings: it can only make the check harder. `folder` is where `command` runs. */
export async function findChangedTests(
  files: readonly FileChange[],
  { command, folder }: { command: string; folder: string },
  versions: Versions,
): Promise<string[]> {
  const named = await namedBy(command, folder, versions);
  const changed: string[] = [];

  for (const { path, change } of files) {
    const name = basename(path);
    const isTest = isTestFile(path.slice(folder && path.startsWith(`${folder}/`) ? folder.length : 0));
    const counts = /^(package\.json|pyproject\.toml|setup\.cfg)$/.test(name)
      ? !isDeepStrictEqual(
          setUpIn(name, await versions.before(path)),
          setUpIn(name, await versions.after(path)),
        )
      : isRunnerSettings(name) || (change !== 'added' && (isTest || named.has(path)));

    if (counts) {
      changed.push(path);
    }
  }

  return changed;
}
