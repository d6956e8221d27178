import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { serverFlags } from '../support/calls.ts';
import { createMachine, temporaryDirectory } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Imports of types are kept, so that one which leads into the deleted folder fails the build too. */
const keepTypeImports = {
  name: 'keep-type-imports',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const targets = [...source.matchAll(/^(?:import|export) type [^;]* from ('\.[^']*');/gm)];
      const imports = targets.map(([, target]) => `globalThis.never?.(() => import(${target}));`);

      return { contents: [source, ...imports].join('\n'), loader: 'ts' };
    });
  },
};

async function programWithout(feature: string) {
  const copy = temporaryDirectory();
  const list = join(copy, 'src/features/index.ts');
  const program = join(copy, 'program.mjs');

  cpSync(join(ROOT, 'src'), join(copy, 'src'), { recursive: true });
  cpSync(join(ROOT, 'package.json'), join(copy, 'package.json'));
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  rmSync(join(copy, 'src/features', feature), { recursive: true });
  writeFileSync(
    list,
    readFileSync(list, 'utf8').replace(new RegExp(`^.*\\b${feature}Feature\\b.*\n`, 'gm'), ''),
  );

  await build({
    entryPoints: [join(copy, 'src/main.ts')],
    outdir: copy,
    splitting: true,
    bundle: true,
    format: 'esm',
    platform: 'node',
    external: Object.keys(manifest.dependencies),
    mainFields: ['module', 'main'],
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
    loader: { '.md': 'text' },
    logLevel: 'silent',
    plugins: [keepTypeImports],
  });
  writeFileSync(program, `await (await import('${pathToFileURL(join(copy, 'main.js'))}')).main('banana');`);

  return program;
}

test.each([
  ['memory', { hasMemory: false, hasMcp: true }],
  ['mcp', { hasMemory: true, hasMcp: false }],
  ['imports', { hasMemory: true, hasMcp: true }],
])(
  'without the folder %s and its lines in the list, the program builds and runs',
  async (feature, expected) => {
    const program = await programWithout(feature);
    const machine = createMachine();
    const server = await modelServer([{ text: 'Hello.' }]);
    const answer = await machine.run(['-p', 'Hi', ...serverFlags(server)], { program });
    const help = await machine.run(['--help'], { program });

    expect(answer).toMatchObject({ code: 0, stdout: 'Hello.\n', stderr: '' });
    expect({
      hasMemory: server.requests[0]?.toolNames.includes('save_memory'),
      hasMcp: /^ +mcp /m.test(help.stdout),
    }).toEqual(expected);
  },
);
