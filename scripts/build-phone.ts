/** Bundles the phone app, which the relay serves from `dist/phone/`. */
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Metafile } from 'esbuild';

const source = fileURLToPath(new URL('../phone', import.meta.url));

/** `files` holds each file's content by its name. */
export async function buildPhone(): Promise<{ files: Map<string, Buffer>; metafile: Metafile }> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: join(source, '..'),
    entryPoints: {
      app: 'phone/main.tsx',
      style: 'phone/styles/index.css',
      'service-worker': 'phone/worker/main.ts',
    },
    outdir: 'dist/phone',
    bundle: true,
    format: 'iife',
    // Safari 16.4 is the first with Web Push on an iPhone.
    target: ['chrome111', 'safari16.4', 'firefox121'],
    minify: true,
    charset: 'utf8',
    write: false,
    metafile: true,
  });
  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), Buffer.from(contents)]));

  for (const name of readdirSync(join(source, 'public'))) {
    files.set(name, readFileSync(join(source, 'public', name)));
  }

  return { files, metafile };
}
