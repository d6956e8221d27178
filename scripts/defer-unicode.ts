import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';

const EAGER = /^((?:export )?const [a-z]\w+(?:Segmenter|Regex)) = (.+);$/gm;
const EAGER_COUNT = 12;

/** It has only the members that the library uses. */
const STAND_IN = `function deferred(make) {
  let made;
  const method = (name) => (...args) => (made ??= make())[name](...args);

  return {
    segment: method('segment'),
    test: method('test'),
    [Symbol.replace]: method(Symbol.replace),
    [Symbol.search]: method(Symbol.search),
    get source() { return (made ??= make()).source; },
  };
}`;

const NO_KNOWN_WIDTHS = 'const singleUnitWidths = new Map();';

/** The first frames hold these, each one column wide. Measuring one would need the patterns. */
const KNOWN_WIDTHS = JSON.stringify([...'›·○●'].map((character) => [character.charCodeAt(0), 1]));

/**
 * On loading, pi-tui makes segmenters and Unicode patterns, which together take longer than Node takes to start
 * and which most text never needs. This has each made at its first use.
 */
export const deferUnicode: Plugin = {
  name: 'defer-unicode',
  setup(build) {
    build.onLoad({ filter: /pi-tui[\\/]dist[\\/]utils\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');

      if (source.match(EAGER)?.length !== EAGER_COUNT || !source.includes(NO_KNOWN_WIDTHS)) {
        throw new Error(`${path} has changed. Update or remove this plugin.`);
      }

      const contents = source
        .replace(EAGER, '$1 = /* @__PURE__ */ deferred(() => $2);')
        .replace(NO_KNOWN_WIDTHS, `const singleUnitWidths = new Map(${KNOWN_WIDTHS});`);

      return { contents: `${contents}\n${STAND_IN}` };
    });
  },
};
