/** Bundles the program into `dist/`, in chunks that load on first use. */

import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { build, type OutputFile, transform } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { bytecodePath, chunkScript, type Packs } from '../src/loader/chunks.ts';
import { buildPhone } from './build-phone.ts';
import { currentInputs, isBuilt, recordBuild, reusableFiles } from './build-record.ts';
import { bundledLicences, CHUNKED, COMMON, chunkOf, root } from './bundle.ts';
import { packsOf, startChunksOf } from './packs.ts';

const dist = join(root, 'dist');
const phoneFolder = join(dist, 'phone');

/** Node prints the whole source line of an uncaught error, which a user of the library may well meet. */
const LINE_LIMIT = 200;

/** Only pdf.js is larger. It comes minified, and to shorten its syntax again takes a gigabyte and many seconds. */
const MAX_SHORTENED_CHARACTERS = 1_000_000;

/** Syntax is left for the conversion of each chunk. */
const NAMES_AND_SPACES = { minify: false, minifyIdentifiers: true, minifyWhitespace: true };

const LITERAL_IMPORT = /\bimport\(("[\w@./:-]+")\)/g;

/** esbuild splits only ES modules, and Node loads CommonJS much faster, so each chunk is converted. */
async function toCommonJs(chunk: string): Promise<string> {
  const { code } = await transform(
    chunk.replace(LITERAL_IMPORT, 'Promise.resolve().then(() => require($1))'),
    {
      format: 'cjs',
      platform: 'node',
      ...NAMES_AND_SPACES,
      minifySyntax: chunk.length <= MAX_SHORTENED_CHARACTERS,
      lineLimit: LINE_LIMIT,
      define: { 'import.meta.url': '__url' },
      banner: `'use strict';${chunk.includes('import.meta.url') ? "const __url = require('node:url').pathToFileURL(__filename).href;" : ''}`,
    },
  );

  return code;
}

/** V8 compiles a function on its first call, unless told otherwise. It refuses bytecode saved under other flags. */
function bytecodeOf(path: string, source: string): Buffer {
  setFlagsFromString('--no-lazy');

  const script = chunkScript(path, source);

  setFlagsFromString('--lazy');

  return script.createCachedData();
}

async function launcher(name: string, mainChunk: string, packs: Packs): Promise<string> {
  const { outputFiles } = await build({
    ...COMMON,
    entryPoints: ['src/loader/start.ts'],
    format: 'cjs',
    define: {
      PACKS: JSON.stringify(packs),
      MAIN_CHUNK: JSON.stringify(`./${mainChunk}`),
      COMMAND_NAME: JSON.stringify(name),
    },
    banner: { js: '#!/usr/bin/env node' },
  });

  return outputFiles[0]?.text ?? '';
}

/** One CommonJS file serves `require` and `import` alike, so a program that uses both has one copy. */
async function libraryLauncher(libraryChunk: string, packs: Packs): Promise<string> {
  const { outputFiles } = await build({
    ...COMMON,
    entryPoints: ['src/loader/library.ts'],
    format: 'cjs',
    define: { PACKS: JSON.stringify(packs), LIBRARY_CHUNK: JSON.stringify(`./${libraryChunk}`) },
  });

  return outputFiles[0]?.text ?? '';
}

type Files = Map<string, string | Buffer>;

/** A chunk's name holds its hash, so one that these tools have already converted is taken as it is. */
async function chunkFiles(
  { path, text }: Pick<OutputFile, 'path' | 'text'>,
  reusable: Set<string>,
  withBytecode: Set<string>,
): Promise<Files> {
  const bytecode = bytecodePath(dist, basename(path));
  const files: Files = new Map();

  const source = reusable.has(basename(path)) ? readFileSync(path, 'utf8') : await toCommonJs(text);

  files.set(path, source);

  if (withBytecode.has(basename(path))) {
    files.set(bytecode, reusable.has(basename(bytecode)) ? readFileSync(bytecode) : bytecodeOf(path, source));
  }

  return files;
}

async function makeFiles(reusable: Set<string>): Promise<Files> {
  const { outputFiles, metafile } = await build({
    ...CHUNKED,
    ...NAMES_AND_SPACES,
    entryPoints: ['src/main.ts', 'src/library.ts'],
    outdir: dist,
    external: Object.keys(manifest.dependencies),
  });
  const joined = await packsOf(metafile, outputFiles);
  const packs: Packs = Object.fromEntries(
    joined.flatMap(({ name, members }) => members.map((member) => [`./${member}`, `./${name}`])),
  );
  const scripts = [...outputFiles, ...joined.map(({ name, text }) => ({ path: join(dist, name), text }))];
  // Only a worker loads a pack's member by itself, and without the loader.
  const withBytecode = new Set(
    [...startChunksOf(metafile)].map((name) => basename(packs[`./${name}`] ?? name)),
  );
  const chunks = await Promise.all(scripts.map((chunk) => chunkFiles(chunk, reusable, withBytecode)));
  const phone = await buildPhone();
  const files: Files = new Map([
    ...chunks.flatMap((chunk) => [...chunk]),
    [join(dist, 'package.json'), '{ "type": "commonjs" }\n'],
    [join(dist, 'THIRD-PARTY-LICENCES.txt'), bundledLicences(metafile, phone.metafile)],
    [join(dist, 'plugin.d.ts'), readFileSync(join(root, 'src/features/plugins/api.ts'))],
    [join(dist, 'library.d.ts'), readFileSync(join(root, 'src/frontends/library/api.ts'))],
    [join(dist, 'library.js'), await libraryLauncher(chunkOf(metafile, 'src/library.ts'), packs)],
  ]);

  for (const [name, content] of phone.files) {
    files.set(join(phoneFolder, name), content);
  }

  for (const name of Object.keys(manifest.bin)) {
    files.set(join(dist, `${name}.js`), await launcher(name, chunkOf(metafile, 'src/main.ts'), packs));
  }

  return files;
}

/** Each file is swapped in whole, so a copy of the program that is running survives a rebuild. */
function replaceDist(files: Files): void {
  mkdirSync(phoneFolder, { recursive: true });

  for (const [path, content] of files) {
    const temporary = join(dist, `.${process.pid}`);

    writeFileSync(temporary, content, {
      mode: typeof content === 'string' && content.startsWith('#!') ? 0o755 : 0o644,
    });
    renameSync(temporary, path);
  }

  for (const name of readdirSync(dist, { recursive: true, encoding: 'utf8' })) {
    const path = join(dist, name);

    if (!name.startsWith('.') && !files.has(path) && path !== phoneFolder) {
      rmSync(path);
    }
  }
}

const inputs = currentInputs();

if (!isBuilt(inputs)) {
  const files = await makeFiles(reusableFiles(inputs));
  const names = [...files.keys()].map((path) => relative(dist, path));

  recordBuild(inputs, names, () => replaceDist(files));
}
