/** Photon reads its WebAssembly from a file beside it, which a bundle does not have. This puts it in the chunk. */
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Plugin } from 'esbuild';

const READS_FILE = /^const path = .*'photon_rs_bg\.wasm'\);\nconst bytes = .*$/m;

export const inlinePhoton: Plugin = {
  name: 'inline-photon',
  setup(bundler): void {
    bundler.onLoad({ filter: /photon_rs\.js$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const packed = gzipSync(readFileSync(join(dirname(path), 'photon_rs_bg.wasm'))).toString('base64');

      if (!READS_FILE.test(source)) {
        throw new Error(`${path} no longer loads its WebAssembly as scripts/inline-photon.ts expects.`);
      }

      return {
        contents: source
          .replace(
            READS_FILE,
            `const bytes = process.getBuiltinModule('node:zlib').gunzipSync(Buffer.from('${packed}', 'base64'));`,
          )
          .replace('require(`util`)', 'globalThis'),
      };
    });
  },
};
