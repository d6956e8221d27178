/** A workspace as plain data, read without any of the program's code. */
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { Random } from './random.ts';

/** `content` has one character for each byte. A link's is its target. */
export interface Item {
  kind: 'file' | 'link' | 'folder';
  mode: number;
  content: string;
}

export type Tree = Record<string, Item | undefined>;

const FILE_MODES = [0o644, 0o644, 0o600, 0o755, 0o664, 0o640];
const FOLDER_MODES = [0o755, 0o750, 0o775];
const FOLDERS = ['src', 'src/deep', 'my notes', 'assets'];
const TEXT_FILES = 10;

export function readTree(root: string, folder = ''): Tree {
  const tree: Tree = {};

  for (const name of fs.readdirSync(join(root, folder)).map((child) => join(folder, child))) {
    const path = join(root, name);
    const status = fs.lstatSync(path);
    const mode = status.mode & 0o7777;

    if (status.isDirectory()) {
      Object.assign(tree, { [name]: { kind: 'folder', mode, content: '' } }, readTree(root, name));
    } else if (status.isSymbolicLink()) {
      tree[name] = { kind: 'link', mode, content: fs.readlinkSync(path) };
    } else {
      tree[name] = { kind: 'file', mode, content: fs.readFileSync(path, 'latin1') };
    }
  }

  return tree;
}

export function describeItem(item: Item | undefined): string {
  return item ? `a ${item.kind} of ${item.content.length} bytes, mode ${item.mode.toString(8)}` : 'absent';
}

/** No two lines are alike, so any of them can be patched. */
export function someText(random: Random, lineEnd = '\n'): string {
  const word = random.below(1e9).toString(36);
  const lines = Array.from({ length: 2 + random.below(random.oneIn(3) ? 400 : 30) }, (_, index) => index);

  return lines.map((index) => `line ${index} of ${word};${lineEnd}`).join('');
}

function put(path: string, content: string, mode: number): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content, 'latin1');
  fs.chmodSync(path, mode);
}

/** What the user does between turns: one file is saved anew. */
export function editAsUser(root: string, random: Random, index = random.below(TEXT_FILES)): void {
  const name = join(
    FOLDERS[index % (FOLDERS.length + 1)] ?? '',
    `${index === 3 ? '메모' : 'file'} ${index}.txt`,
  );

  put(join(root, name), someText(random, random.oneIn(4) ? '\r\n' : '\n'), random.pick(FILE_MODES));
}

export function plantWorkspace(root: string, random: Random): void {
  for (let index = 0; index < TEXT_FILES; index += 1) {
    editAsUser(root, random, index);
  }

  put(join(root, 'assets/logo.bin'), '\x00\xff\xfe\r\n'.repeat(3000), 0o444);
  put(join(root, 'old/inner/kept.dat'), someText(random), 0o600);
  fs.mkdirSync(join(root, 'old/empty'));
  fs.symlinkSync('src', join(root, 'latest'));

  for (const folder of [...FOLDERS, 'old', 'old/inner', 'old/empty']) {
    fs.chmodSync(join(root, folder), random.pick(FOLDER_MODES));
  }
}
