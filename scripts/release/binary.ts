/** Builds the standalone binary of one target: esbuild's chunks, compiled to bytecode and joined to Bun. */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import manifest from '../../package.json' with { type: 'json' };
import { buildPhone } from '../build-phone.ts';
import { bundledLicences, CHUNKED, chunkOf, LICENCE_SEPARATOR, licenceOf, root } from '../bundle.ts';
import { bunFor, hostTarget, nativeFilesFor, type Target } from './packages.ts';

const ENTRY = 'src/loader/binary/start.ts';
const HASH_LENGTH = 16;

/** What the docs tool reads. */
const MANUAL = ['package.json', 'README.md', 'docs'];

const COMPILE_FLAGS = [
  '--compile',
  '--bytecode',
  '--format=esm',
  '--splitting',
  '--minify',
  // A project must not be able to set our variables, or have its code preloaded.
  '--no-compile-autoload-dotenv',
  '--no-compile-autoload-bunfig',
  '--no-compile-autoload-tsconfig',
  // Without this, a plugin's `main` and `exports` would not be followed.
  '--compile-autoload-package-json',
];

/** The files beside the entry that take the place of an import. */
const STAND_INS = {
  'runtime.ts': /\/platform\/runtime\.ts$/,
  'import-from.ts': /\/platform\/import-from\.ts$/,
  'pty.ts': /^@lydell\/node-pty$/,
  'serve-static.ts': /^@hono\/node-server\/serve-static$/,
};

const standIns: Plugin = {
  name: 'stand-ins',
  setup(bundler): void {
    for (const [name, filter] of Object.entries(STAND_INS)) {
      bundler.onResolve({ filter }, () => ({ path: join(root, dirname(ENTRY), name) }));
    }
  },
};

function hashOf(paths: string[]): string {
  const contents = Buffer.concat(paths.map((path) => readFileSync(path)));

  return createHash('sha256').update(contents).digest('hex').slice(0, HASH_LENGTH);
}

/** Lays out in `stage` all that goes into the binary. */
async function assemble(target: Target, stage: string): Promise<{ entries: string[]; licences: string }> {
  const nativeFiles = nativeFilesFor(target);
  const phone = await buildPhone();
  const { outputFiles, metafile } = await build({
    ...CHUNKED,
    entryPoints: [ENTRY],
    outdir: stage,
    define: { NATIVE_HASH: JSON.stringify(hashOf(nativeFiles)) },
    plugins: [standIns, ...CHUNKED.plugins],
  });

  mkdirSync(join(stage, 'phone'));

  for (const { path, contents } of outputFiles) {
    writeFileSync(path, contents);
  }

  for (const [name, content] of phone.files) {
    writeFileSync(join(stage, 'phone', name), content);
  }

  for (const path of nativeFiles) {
    cpSync(path, join(stage, 'native', basename(path)));
  }

  for (const name of MANUAL) {
    cpSync(join(root, name), join(stage, name), { recursive: true });
  }

  // A thread or process loads its module by that module's own URL, so Bun must keep it whole.
  const workers = Object.values(metafile.outputs).flatMap(({ entryPoint = '' }) =>
    /^src\/.*worker\.ts$/.test(entryPoint) ? [entryPoint] : [],
  );
  const licences = [
    readFileSync(new URL('runtime-licences.txt', import.meta.url), 'utf8').trim(),
    ...Object.keys(manifest.dependencies).map((name) => licenceOf(join(root, 'node_modules', name))),
    bundledLicences(metafile, phone.metafile),
  ];

  return {
    entries: [ENTRY, ...workers].map((source) => `./${chunkOf(metafile, source)}`),
    licences: licences.join(LICENCE_SEPARATOR),
  };
}

/** Replaces `folder` with the binary, its second name and the licences. Resolves to the binary's path. */
export async function buildBinary(target: Target, folder: string): Promise<string> {
  const stage = mkdtempSync(join(tmpdir(), 'banana-release-'));
  const binary = join(folder, 'banana');

  try {
    const { entries, licences } = await assemble(target, stage);
    const assets = [...MANUAL, 'phone', 'native'].map((name) => `--asset=./${name}`);
    const runtime = [`--target=bun-${target}`, `--compile-executable-path=${bunFor(target)}`];

    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    execFileSync(
      bunFor(hostTarget()),
      ['build', ...COMPILE_FLAGS, ...runtime, ...assets, ...entries, `--outfile=${binary}`],
      { cwd: stage, stdio: ['ignore', 'ignore', 'inherit'] },
    );
    symlinkSync('banana', join(folder, 'banya'));
    cpSync(join(root, 'LICENSE'), join(folder, 'LICENSE'));
    writeFileSync(join(folder, 'THIRD-PARTY-LICENCES.txt'), licences);

    return binary;
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}
