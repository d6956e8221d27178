/** Commander and pi-tui import two of Node's modules that the first frame can do without. */
import type { Plugin } from 'esbuild';

const LIBRARIES = /node_modules[\\/](commander|@earendil-works[\\/]pi-tui)[\\/]/;
const NAMESPACE = 'deferred-built-in';

/** Each has only the members that those libraries use. esbuild reports any other that they import. */
const STAND_INS: Record<string, string> = {
  'node:child_process': ['execSync', 'spawn']
    .map(
      (name) =>
        `export const ${name} = (...args) => process.getBuiltinModule('node:child_process').${name}(...args);`,
    )
    .join('\n'),
  'node:perf_hooks': 'export const performance = { now: () => process.uptime() * 1000 };',
};

export const deferBuiltIns: Plugin = {
  name: 'defer-built-ins',
  setup(bundler): void {
    bundler.onResolve({ filter: /^node:(child_process|perf_hooks)$/ }, ({ path, importer }) =>
      LIBRARIES.test(importer) ? { path, namespace: NAMESPACE } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: NAMESPACE }, ({ path }) => ({ contents: STAND_INS[path] }));
  },
};
