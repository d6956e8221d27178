/** Serves files to the browser under a host of their own. A `file:` page could load no modules, yet embed any file. */
import { readFile, stat } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { lookup } from 'mrmime';
import type { Turn } from '../../agent/turn.ts';
import { isDirectory, isFile, isWithin, resolvePath } from '../../platform/paths.ts';
import { BROWSER_TOOL } from './arguments.ts';

export const FILES_HOST = 'workspace.localhost';

const MAX_MEGABYTES = 50;

export interface ServedFile {
  status: number;
  type: string;
  body: Buffer;
}

export function indexOf(path: string): string {
  return isDirectory(path) ? join(path, 'index.html') : path;
}

export class FileSite {
  readonly url: URL;
  private readonly top: string;

  /** `opened` is the real path of the file that the call was allowed to read. */
  constructor(
    private readonly opened: string,
    root: string,
  ) {
    this.top = isWithin(root, opened) ? root : dirname(opened);
    this.url = new URL(
      `http://${FILES_HOST}/${relative(this.top, opened).split(sep).map(encodeURIComponent).join('/')}`,
    );
  }

  /** `/assets/app.js` in `dist/index.html` means the file in `dist`, where the workspace's top has none. */
  fileAt({ pathname }: URL): string | undefined {
    return [this.top, dirname(this.opened)]
      .map((folder) => indexOf(join(folder, decodeURIComponent(pathname))))
      .find(isFile);
  }

  /** Throws for a file that the page may not have. */
  async serve(url: URL, turn: Turn): Promise<ServedFile> {
    const path = this.fileAt(url);

    if (!path) {
      return { status: 404, type: 'text/plain', body: Buffer.from('No such file') };
    }

    const real = resolvePath(turn.workspace, path);

    if (real !== this.opened && !(await this.mayRead(real, turn))) {
      throw new Error('A page may not read this file.');
    }

    if ((await stat(real)).size > MAX_MEGABYTES * 1_000_000) {
      throw new Error(`The file is over the limit of ${MAX_MEGABYTES} MB.`);
    }

    return { status: 200, type: lookup(path) ?? 'text/plain', body: await readFile(real) };
  }

  /** What YOLO or a rule opens to the model is not thereby open to a page. */
  private async mayRead(path: string, { workspace, policy, signal }: Turn): Promise<boolean> {
    if (!isWithin(this.top, path) || workspace.protectedPaths.covers(path)) {
      return false;
    }

    const verdicts = await policy.judge(BROWSER_TOOL.name, [{ kind: 'read', path }], signal);

    return verdicts.every(({ kind }) => kind === 'allow');
  }
}
