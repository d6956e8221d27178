/** What `dist/` was last built from, so that a build repeats none of the work that still holds. */
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** All that decides what a chunk is turned into, besides the chunk and Node. */
const TOOLS = ['scripts', 'src/loader/chunks.ts', 'package-lock.json', 'node_modules/.package-lock.json'];
const SOURCES = ['src', 'phone', 'package.json', 'tsconfig.json'];

const PROJECT = fileURLToPath(new URL('..', import.meta.url));
const RECORD = 'dist/.built.json';

export interface Inputs {
  tools: string;
  sources: string;
}

interface BuildRecord extends Inputs {
  /** Relative to `dist/`. */
  files: string[];
}

function filesUnder(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });

  if (stats?.isDirectory()) {
    return readdirSync(path)
      .sort()
      .flatMap((name) => filesUnder(join(path, name)));
  }

  return stats?.isFile() ? [path] : [];
}

function hashOf(root: string, names: string[]): string {
  const hash = createHash('sha256');

  for (const path of names.flatMap((name) => filesUnder(join(root, name)))) {
    hash.update(`\0${path}\0`).update(readFileSync(path));
  }

  return hash.digest('hex');
}

function readRecord(root: string): BuildRecord | undefined {
  try {
    return JSON.parse(readFileSync(join(root, RECORD), 'utf8'));
  } catch {
    return undefined;
  }
}

export function currentInputs(root = PROJECT): Inputs {
  return {
    tools: [process.version, process.platform, process.arch, hashOf(root, TOOLS)].join('-'),
    sources: hashOf(root, SOURCES),
  };
}

/** The files of `dist/` that these same tools made, and that are still there. */
export function reusableFiles(inputs: Inputs, root = PROJECT): Set<string> {
  const record = readRecord(root);
  const files = record?.tools === inputs.tools ? record.files : [];

  return new Set(files.filter((name) => existsSync(join(root, 'dist', name))));
}

export function isBuilt(inputs: Inputs, root = PROJECT): boolean {
  const record = readRecord(root);

  return record?.sources === inputs.sources && reusableFiles(inputs, root).size === record.files.length;
}

/** The record is away while `write` runs, so a build that is cut short is never taken for a whole one. */
export function recordBuild(inputs: Inputs, files: string[], write: () => void, root = PROJECT): void {
  rmSync(join(root, RECORD), { force: true });
  write();
  writeFileSync(join(root, RECORD), JSON.stringify({ ...inputs, files } satisfies BuildRecord));
}
