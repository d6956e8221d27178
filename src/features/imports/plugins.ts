/** The plugins that Claude Code has installed and switched on. */

import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isDirectory, isWithin } from '../../platform/paths.ts';
import { isRecord } from '../../platform/records.ts';
import { addHooks } from './claude-settings.ts';
import { DEFINITION_KINDS, type Findings, type Source } from './findings.ts';
import { readJson, readState, recordIn, textsIn } from './reading.ts';
import { addServers } from './servers.ts';

const UNSUPPORTED_PARTS = ['lspServers', 'outputStyles', 'userConfig', 'monitors', 'channels'];

export interface PluginSearch {
  /** Claude Code's `plugins` folder. */
  store: string;
  /** From the repository's root down to the workspace. */
  folders: readonly string[];
  hasHooks: boolean;
  /** The servers that the user has switched off, as `plugin:<plugin>:<server>`. */
  disabledServers: readonly string[];
}

/** The copy that was installed for this project, or else the one for all. */
function rootOf(installs: unknown, folders: readonly string[]): string | undefined {
  const all = [installs].flat().map(recordIn);
  const install =
    all.find(({ projectPath }) => folders.some((folder) => folder === projectPath)) ??
    all.find(({ projectPath }) => projectPath === undefined);

  return textsIn(install?.installPath)[0];
}

/** A marketplace may list a plugin's parts in place of the plugin's own manifest. */
async function listingOf(findings: Findings, store: string, id: string): Promise<Record<string, unknown>> {
  const [name, marketplace = ''] = id.split('@');
  const known = await readState(join(store, 'known_marketplaces.json'), findings);
  const [location] = textsIn(recordIn(known[marketplace]).installLocation);
  const { plugins } =
    location && isDirectory(location)
      ? await readState(join(location, '.claude-plugin', 'marketplace.json'), findings)
      : {};

  return (
    [plugins]
      .flat()
      .map(recordIn)
      .find((plugin) => plugin.name === name) ?? {}
  );
}

async function addPlugin(
  findings: Findings,
  source: Source,
  root: string,
  search: PluginSearch,
): Promise<void> {
  const manifestPath = join(root, '.claude-plugin', 'plugin.json');
  const manifest = existsSync(manifestPath)
    ? await readJson(manifestPath, findings)
    : await listingOf(findings, search.store, source.name);
  const [name = source.name.replace(/@.*/, '')] = textsIn(manifest.name);
  const variables = {
    CLAUDE_PLUGIN_ROOT: root,
    CLAUDE_PLUGIN_DATA: join(search.store, 'data', source.name.replace(/[^\w-]/g, '-')),
  };
  const pathsOf = (written: unknown[]): string[] =>
    [...new Set(textsIn(written.flat()).map((path) => resolve(root, path)))].filter(
      (path) => existsSync(path) && isWithin(realpathSync(root), realpathSync(path)),
    );
  /** A part is written in the manifest or in files, with or without its key around it. */
  const partsOf = async (key: string, usualFile: string): Promise<Record<string, unknown>[]> => {
    const files = await Promise.all(
      pathsOf([usualFile, manifest[key]]).map((path) => readJson(path, findings)),
    );

    return [...files, ...[manifest[key]].flat().filter(isRecord)].map((part) => recordIn(part[key] ?? part));
  };

  for (const kind of DEFINITION_KINDS) {
    const isLoneSkill = kind === 'skills' && existsSync(join(root, 'SKILL.md'));

    for (const path of pathsOf([
      manifest[kind] ?? (isLoneSkill ? '.' : []),
      manifest.strict === false && manifest[kind] ? [] : kind,
    ])) {
      findings.definitions.push({ source, kind, path, plugin: { name, variables } });
    }
  }

  for (const hooks of search.hasHooks ? await partsOf('hooks', 'hooks/hooks.json') : []) {
    addHooks(findings, source, hooks, { env: variables });
  }

  for (const servers of await partsOf('mcpServers', '.mcp.json')) {
    // Rules and hooks know a plugin's tools as `mcp__plugin_<plugin>_<server>__<tool>`.
    const named = Object.entries(servers)
      .filter(([server]) => !search.disabledServers.includes(`plugin:${name}:${server}`))
      .map(([server, entry]) => [`plugin_${name}_${server}`, entry]);

    addServers(findings, source, Object.fromEntries(named), { folder: '', variables });
  }

  findings.unsupported.push(
    ...UNSUPPORTED_PARTS.filter((key) => key in manifest).map((label) => ({ source, label })),
  );
}

/** `enabled` are named by their ids, as in `review@acme`. */
export async function addPlugins(
  findings: Findings,
  enabled: readonly Source[],
  search: PluginSearch,
): Promise<void> {
  const { plugins } = await readState(join(search.store, 'installed_plugins.json'), findings);

  for (const source of enabled) {
    const root = rootOf(recordIn(plugins)[source.name], search.folders);

    if (root && isDirectory(root)) {
      await addPlugin(findings, source, root, search);
    } else {
      findings.unsupported.push({ source, label: 'not installed by Claude Code' });
    }
  }
}
