/**
 * A home directory as one text file, a line for each path. Git would lose the modes and empty folders of a real
 * tree, and might change its line endings. Only plain Node is used here, so that no change to the program can
 * change how an old release is unpacked.
 */
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const RELEASES = fileURLToPath(new URL('../fixtures/releases', import.meta.url));

/** The workspace, within the home directory. */
export const PROJECT = 'project';

export interface Packed {
  path: string;
  /** In octal. With no other field, this is a folder. */
  mode: string;
  text?: string;
  base64?: string;
  link?: string;
}

/** What depends on where the home is. A workspace's store is named by the hash of its path. */
function placeholders(home: string): [string, string][] {
  return [
    ['{{home}}', home],
    ['{{store}}', createHash('sha256').update(join(home, PROJECT)).digest('hex').slice(0, 24)],
  ];
}

/** Parents first. */
export function listTree(root: string, folder = ''): Packed[] {
  return fs
    .readdirSync(join(root, folder))
    .sort()
    .flatMap((name): Packed[] => {
      const path = join(folder, name);
      const status = fs.lstatSync(join(root, path));
      const mode = (status.mode & 0o7777).toString(8);

      if (status.isDirectory()) {
        return [{ path, mode }, ...listTree(root, path)];
      }

      if (status.isSymbolicLink()) {
        return [{ path, mode: '777', link: fs.readlinkSync(join(root, path)) }];
      }

      const bytes = fs.readFileSync(join(root, path));
      const isText = isUtf8(bytes) && !bytes.includes(0);

      return [
        { path, mode, ...(isText ? { text: bytes.toString() } : { base64: bytes.toString('base64') }) },
      ];
    });
}

export function pack(home: string): string {
  const lines = listTree(home).map((entry) => `${JSON.stringify(entry)}\n`);

  return placeholders(home).reduce((text, [mark, value]) => text.replaceAll(value, mark), lines.join(''));
}

export function unpack(archive: string, home: string): void {
  const filled = placeholders(home).reduce((text, [mark, value]) => text.replaceAll(mark, value), archive);

  for (const line of filled.trim().split('\n')) {
    const { path, mode, text, base64, link }: Packed = JSON.parse(line);
    const content = base64 === undefined ? text : Buffer.from(base64, 'base64');
    const target = join(home, path);

    if (link !== undefined) {
      fs.symlinkSync(link, target);
      continue;
    }

    if (content === undefined) {
      fs.mkdirSync(target, { recursive: true });
    } else {
      fs.writeFileSync(target, content);
    }

    fs.chmodSync(target, Number.parseInt(mode, 8));
  }
}
