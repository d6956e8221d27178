import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';

const EAGER = /^const (graphemeSegmenter|wordSegmenter|rgiEmojiRegex) = (.+);$/gm;
const EAGER_COUNT = 3;

/**
 * On loading, pi-tui makes two segmenters and an emoji pattern, which together take longer than Node takes to
 * start and which most text never needs. This has each made at its first use.
 */
export const deferUnicode: Plugin = {
  name: 'defer-unicode',
  setup(build) {
    build.onLoad({ filter: /pi-tui[\\/]dist[\\/]utils\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');

      if (source.match(EAGER)?.length !== EAGER_COUNT) {
        throw new Error(`${path} has changed. Update or remove this plugin.`);
      }

      const contents = source.replace(EAGER, (_, name: string, value: string) => {
        const method = name.endsWith('Regex') ? 'test' : 'segment';

        return `let ${name}Made; const ${name} = { ${method}: (text) => (${name}Made ??= ${value}).${method}(text) };`;
      });

      return { contents };
    });
  },
};
