/** Looks through the user's home and the project. Nothing is run or written. */

import { join, relative } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { isDirectory } from '../../platform/paths.ts';
import { realOrAsGiven } from '../../workspace/bounds/protected-paths.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import { addHooks, addRules, type ClaudeSettings, readClaudeSettings } from './claude-settings.ts';
import { DEFINITION_KINDS, type Findings, type Source } from './findings.ts';
import { claudeHome, claudeStatePath, codexHome } from './homes.ts';
import { readJson, readState, readToml, recordIn, textsIn } from './reading.ts';
import { addServers, codexServers, without } from './servers.ts';

interface Search {
  configuration: Configuration;
  findings: Findings;
  /** From the repository's root down to the workspace. */
  folders: readonly string[];
  /** Those of `folders` but the home, where these files are the user's own. */
  projectFolders: readonly string[];
}

interface SettingsFile {
  source: Source;
  settings: ClaudeSettings;
}

/** The most general first. */
async function readSettings({ configuration, findings, projectFolders }: Search): Promise<SettingsFile[]> {
  const sources: Source[] = [
    { name: join(claudeHome(configuration.options.host), 'settings.json') },
    ...projectFolders.flatMap((folder) =>
      ['settings.json', 'settings.local.json'].map((name) => ({
        name: join(folder, '.claude', name),
        folder,
      })),
    ),
  ];

  return Promise.all(
    sources.map(async (source) => ({ source, settings: await readClaudeSettings(source.name, findings) })),
  );
}

/** A project can switch off its own hooks, but not the user's, which may be guards. */
function hasHooks(files: readonly SettingsFile[], folder?: string): boolean {
  const deciding = files.filter(({ source }) => source.folder === undefined || source.folder === folder);

  return (
    deciding.map(({ settings }) => settings.disableAllHooks).findLast((value) => value !== undefined) !== true
  );
}

function addSettings({ configuration, findings, folders }: Search, files: readonly SettingsFile[]): void {
  const { origin, options } = configuration;
  const ways = folders.map((folder) => relative(origin, folder));

  for (const { source, settings } of files) {
    const up = source.folder === undefined ? undefined : relative(origin, source.folder);

    addRules(
      findings,
      source,
      settings,
      up === undefined
        ? { slash: [claudeHome(options.host), ...ways], relative: ways.toReversed() }
        : { slash: [up], relative: [...new Set([up, ''])] },
    );

    if (hasHooks(files, source.folder)) {
      addHooks(findings, source, settings.hooks, { folder: up || undefined });
    }
  }
}

function addDefinitions({ configuration, findings, projectFolders }: Search): void {
  const { host } = configuration.options;

  for (const folder of [undefined, ...projectFolders]) {
    const claude = folder === undefined ? claudeHome(host) : join(folder, '.claude');
    const places: [kind: string, path: string][] = [
      ...DEFINITION_KINDS.map((kind): [string, string] => [kind, join(claude, kind)]),
      ['skills', join(folder ?? host.home, '.agents', 'skills')],
    ];

    for (const [kind, path] of places.filter(([, each]) => isDirectory(each))) {
      findings.definitions.push({ source: { name: path, folder }, kind, path });
    }
  }
}

/** In Claude Code's order, where the later wins a name. Resolves to the names that the user has switched off. */
async function addAllServers(search: Search, files: readonly SettingsFile[]): Promise<string[]> {
  const { configuration, findings, folders, projectFolders } = search;
  const { origin, options } = configuration;
  const statePath = claudeStatePath(options.host);
  const { mcpServers, projects } = await readState(statePath, findings);
  const here = folders.map((folder) => recordIn(recordIn(projects)[folder]));
  const disabled = here.flatMap((project) => textsIn(project.disabledMcpServers));
  const refused = [...here, ...files.map(({ settings }) => settings)].flatMap((each) =>
    textsIn(each.disabledMcpjsonServers),
  );
  const add = (source: Source, servers: unknown): void =>
    addServers(findings, source, servers, {
      folder: relative(origin, source.folder ?? origin),
      variables: {},
    });
  const addCodex = async (source: Source): Promise<void> =>
    add(source, codexServers(await readToml(source.name, findings)));

  await addCodex({ name: join(codexHome(options.host), 'config.toml') });
  add({ name: statePath }, without(mcpServers, disabled));

  for (const folder of folders) {
    const name = join(folder, '.mcp.json');

    if (projectFolders.includes(folder)) {
      await addCodex({ name: join(folder, '.codex', 'config.toml'), folder });
    }

    const file = await readJson(name, findings);

    add({ name, folder }, without(file.mcpServers ?? file.servers, [...disabled, ...refused]));
  }

  for (const project of here) {
    add({ name: statePath }, without(project.mcpServers, disabled));
  }

  return disabled;
}

/** A plugin that the user has on stays theirs, and only a trusted project can switch it off. */
function enabledPlugins(files: readonly SettingsFile[], isTrusted: (folder: string) => boolean): Source[] {
  const enabled = new Map<string, Source>();

  for (const { source, settings } of files) {
    for (const [name, isOn] of Object.entries(recordIn(settings.enabledPlugins))) {
      const earlier = enabled.get(name);

      if (isOn) {
        enabled.set(name, earlier ?? { name, folder: source.folder });
      } else if (source.folder === undefined || earlier?.folder !== undefined || isTrusted(source.folder)) {
        enabled.delete(name);
      }
    }
  }

  return [...enabled.values()];
}

/** Throws when a deny rule might be lost. */
export async function survey(
  configuration: Configuration,
  isTrusted: (folder: string) => boolean,
): Promise<Findings> {
  const { origin, options } = configuration;
  const findings: Findings = { offers: [], restrictions: [], definitions: [], unsupported: [], faults: [] };
  const folders = foldersDownTo(origin);
  const home = realOrAsGiven({ root: origin, home: options.host.home }, '~');
  const search = {
    configuration,
    findings,
    folders,
    projectFolders: folders.filter((folder) => folder !== home),
  };
  const files = await readSettings(search);
  const plugins = enabledPlugins(files, isTrusted);

  addSettings(search, files);
  addDefinitions(search);

  const disabledServers = await addAllServers(search, files);

  if (plugins.length > 0) {
    const { addPlugins } = await import('./plugins.ts');
    const store = join(claudeHome(options.host), 'plugins');

    await addPlugins(findings, plugins, { store, folders, disabledServers, hasHooks: hasHooks(files) });
  }

  return findings;
}
