/** The README and the pages of `docs/`, which ship in the package. */
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ancestorsOf, isDirectory, isPresent } from '../../platform/paths.ts';
import { BananaError } from '../../protocol/errors.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { OWN_FILE, pathOfFile } from '../instructions/index.ts';

const MAX_SECTIONS = 4;
const README = 'readme';

/** By name. The search for the package's root works from `src/` and from `dist/` alike. */
function readPages(): Map<string, string> {
  const root = ancestorsOf(fileURLToPath(import.meta.url)).find(
    (folder) => isPresent(join(folder, 'package.json')) && basename(folder) !== 'dist',
  );

  if (!root || !isDirectory(join(root, 'docs'))) {
    throw new BananaError(
      'storage',
      'The docs folder is missing from this copy of Banana. Install it again.',
    );
  }

  const pages = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
  const paths = [join(root, 'README.md'), ...pages.sort().map((name) => join(root, 'docs', name))];

  return new Map(paths.map((path) => [basename(path, '.md').toLowerCase(), readFileSync(path, 'utf8')]));
}

function indexOf(pages: Map<string, string>): string {
  const lines = [...pages].map(([name, text]) => `- ${name}: ${/^# (.*)/m.exec(text)?.[1] ?? name}`);

  return ['The pages, each of which is a topic:', ...lines].join('\n');
}

/** The sections that hold most of the words, and then those that hold them most often. */
function search(pages: Map<string, string>, topic: string): string[] {
  const words = topic.split(/[\s,?]+/).filter(Boolean);

  return [...pages]
    .flatMap(([name, text]) =>
      text.split(/^(?=## )/m).map((section) => `[From the page "${name}"]\n${section.trim()}`),
    )
    .map((section) => {
      const counts = words.map((word) => section.toLowerCase().split(word).length - 1).filter(Boolean);

      return { section, words: counts.length, hits: counts.reduce((sum, count) => sum + count, 0) };
    })
    .filter(({ hits }) => hits > 0)
    .sort((first, second) => second.words - first.words || second.hits - first.hits)
    .slice(0, MAX_SECTIONS)
    .map(({ section }) => section);
}

/** A page, the sections that mention `topic`, or without one an overview. */
export function readManual(topic = ''): string {
  const pages = readPages();
  const wanted = topic.trim().toLowerCase();

  if (wanted === '') {
    return `${pages.get(README)}\n${indexOf(pages)}`;
  }

  return (
    pages.get(wanted.replace(/^docs\/|\.md(#.*)?$/g, '')) ??
    (search(pages, wanted).join('\n\n') || `The manual says nothing of "${topic}".\n${indexOf(pages)}`)
  );
}

/** For a client that shows a workspace's docs: its `BANANA.md`, else the manual's overview. */
export function docsFor(workspace: Workspace): string {
  return readTextFile(pathOfFile(workspace.root, OWN_FILE), workspace)?.text || readManual();
}
