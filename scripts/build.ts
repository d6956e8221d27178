/** Bundles the program into `dist/`, in chunks that load on first use. */
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Metafile } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

/** Bundled CommonJS libraries call `require` for Node's own modules. */
const REQUIRE_SHIM =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);";

function launcher(name: string): string {
  return `#!/usr/bin/env node\nimport { main } from './main.js';\n\nawait main('${name}');\n`;
}

function bundledLicences(metafile: Metafile): string {
  const packageFolder = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
  const folders = new Set(Object.keys(metafile.inputs).flatMap((path) => packageFolder.exec(path) ?? []));

  return [...folders]
    .sort()
    .map((folder) => {
      const read = (file: string): string => readFileSync(join(root, folder, file), 'utf8');
      const { name, version, license } = JSON.parse(read('package.json'));
      const texts = readdirSync(join(root, folder)).filter((file) => /^licen[cs]e/i.test(file));

      return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
    })
    .join('\n\n---\n\n');
}

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['src/main.ts'],
  outdir: dist,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minify: true,
  external: Object.keys(manifest.dependencies),
  loader: { '.md': 'text' },
  banner: { js: REQUIRE_SHIM },
  metafile: true,
  write: false,
});

const files = new Map<string, string>([
  ...outputFiles.map(({ path, text }): [string, string] => [path, text]),
  ...Object.keys(manifest.bin).map((name): [string, string] => [join(dist, `${name}.js`), launcher(name)]),
  [join(dist, 'THIRD-PARTY-LICENCES.txt'), bundledLicences(metafile)],
]);

// Each file is swapped in whole, so a copy of the program that is running survives a rebuild.
mkdirSync(dist, { recursive: true });

for (const [path, text] of files) {
  const temporary = join(dist, `.${process.pid}`);

  writeFileSync(temporary, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  renameSync(temporary, path);
}

for (const name of readdirSync(dist)) {
  if (!name.startsWith('.') && !files.has(join(dist, name))) {
    rmSync(join(dist, name));
  }
}
