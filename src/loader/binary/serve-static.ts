/** Stands in for `@hono/node-server/serve-static`, since a file inside the binary cannot be read as a stream. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { MiddlewareHandler } from 'hono';
import { serveStatic as serveContent } from 'hono/serve-static';

export function serveStatic({ root }: { root: string }): MiddlewareHandler {
  return serveContent({
    root,
    join,
    isDir: (path): boolean => path.endsWith('/'),
    getContent: (path): Promise<Uint8Array<ArrayBuffer> | null> => readFile(path).catch(() => null),
  });
}
