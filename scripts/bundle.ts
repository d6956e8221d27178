/** What the npm package and the standalone binaries are bundled with. */
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { BuildOptions, Metafile } from 'esbuild';
import { deferBuiltIns } from './defer-built-ins.ts';
import { deferCatalogue } from './defer-catalogue.ts';
import { deferUnicode } from './defer-unicode.ts';
import { inlinePhoton } from './inline-photon.ts';
import { separateZod } from './separate-zod.ts';

export const root = fileURLToPath(new URL('..', import.meta.url));

export const COMMON = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  minify: true,
  write: false,
} as const;

/** A chunk's name holds the hash of its content, so bytecode can never be taken for another version's. */
export const CHUNKED = {
  ...COMMON,
  entryNames: '[name]-[hash]',
  splitting: true,
  format: 'esm',
  loader: { '.md': 'text' },
  metafile: true,
  plugins: [deferBuiltIns, deferCatalogue, deferUnicode, inlinePhoton, separateZod],
} satisfies BuildOptions;

export function chunkOf(metafile: Metafile, source: string): string {
  const [path = ''] =
    Object.entries(metafile.outputs).find(([, { entryPoint }]) => entryPoint === source) ?? [];

  return basename(path);
}

/** The name, version and licence texts of the package in `folder`. */
export function licenceOf(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));

  return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
}

export const LICENCE_SEPARATOR = '\n\n---\n\n';

export function bundledLicences(...metafiles: Metafile[]): string {
  const packageFolder = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
  const paths = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(paths.flatMap((path) => packageFolder.exec(path) ?? []));

  return [...folders]
    .sort()
    .map((folder) => licenceOf(join(root, folder)))
    .join(LICENCE_SEPARATOR);
}
