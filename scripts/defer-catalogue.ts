/** Keeps each provider's part of the catalogue as text until it is used, since a start needs one at most. */
import { readFileSync } from 'node:fs';
import type { Plugin } from 'esbuild';

export const deferCatalogue: Plugin = {
  name: 'defer-catalogue',
  setup(bundler): void {
    bundler.onLoad({ filter: /catalogue[\\/]models\.json$/ }, ({ path }) => {
      const { providers, ...rest } = JSON.parse(readFileSync(path, 'utf8'));
      const getters = Object.entries(providers).map(([id, models]) => {
        const [name, text] = [id, JSON.stringify(models)].map((each) => JSON.stringify(each));

        return `get ${name}() { return (parsed[${name}] ??= JSON.parse(${text})); }`;
      });

      return {
        contents: `const parsed = {}; export default { ...${JSON.stringify(rest)}, providers: { ${getters} } };`,
        loader: 'js',
      };
    });
  },
};
