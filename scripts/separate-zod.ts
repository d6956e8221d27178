import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';

const SUFFIX = '?mcp';
const PROTOCOL_SDK = /[\\/]@(modelcontextprotocol|agentclientprotocol)[\\/]/;

/**
 * Gives the MCP and ACP SDKs a copy of zod to themselves. They use nearly all of zod, and a module lives in
 * one chunk only, so a shared copy would put all of that into the chunk that every start loads.
 */
export const separateZod: Plugin = {
  name: 'separate-zod',
  setup(build): void {
    build.onResolve(
      // Each match is a round trip from esbuild, so the filter leaves out our own imports, which never end in `.js`.
      { filter: /^(zod|\.\.?\/.*\.js$)/ },
      async ({ path, importer, kind, resolveDir, pluginData }) => {
        const isFromSdk = PROTOCOL_SDK.test(importer) && path.startsWith('zod');

        if (!isFromSdk && pluginData !== SUFFIX) {
          return undefined;
        }

        return { ...(await build.resolve(path, { kind, resolveDir })), suffix: SUFFIX };
      },
    );

    // What the copy imports must be a copy too.
    build.onLoad({ filter: /[\\/]node_modules[\\/]zod[\\/]/ }, async ({ path, suffix }) =>
      suffix === SUFFIX ? { contents: await readFile(path), pluginData: SUFFIX } : undefined,
    );
  },
};
