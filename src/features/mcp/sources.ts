/** Which servers this run has: the user's, the project's once it is trusted, and the front end's. */

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { EncodingError, readJsonFile } from '../../config/json-file.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { commandEnvironment } from '../../engine/configuration/keys.ts';
import type { FolderTrust } from '../../engine/configuration/trust.ts';
import { hashOf } from '../../platform/files.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Ask } from '../../protocol/questions.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import { mcpPaths } from './paths.ts';
import {
  type ServerSettings,
  serversIn,
  settingsOf,
  type Variables,
  type WrittenServer,
} from './settings.ts';

interface SourceContext {
  configuration: Configuration;
  trust: FolderTrust;
  ask: Ask;
  warn(text: string): void;
}

/** `mayApply` is false for a file that will be ignored for want of trust. */
async function readServers(
  path: string,
  { warn }: SourceContext,
  mayApply: boolean,
): Promise<WrittenServer[]> {
  try {
    const document = await readJsonFile(path);

    return document ? serversIn(document) : [];
  } catch (error) {
    if (error instanceof EncodingError && mayApply) {
      throw error;
    }

    warn(messageOf(error));

    return [];
  }
}

/** Consent covers exactly the entries that were shown, so that a changed file is asked about again. */
async function isTrusted(folder: string, servers: WrittenServer[], context: SourceContext): Promise<boolean> {
  const { configuration, trust, ask, warn } = context;
  const { options, directories, say } = configuration;
  const path = mcpPaths(directories, folder).project;
  const entries = servers.map(({ name, entry }) => `${name}: ${JSON.stringify(entry)}`).join('\n');
  const digest = hashOf(`${path}\0${entries}`);
  const mark = join(directories.config, 'trusted', `mcp-${digest}`);

  if (options.trust || (trust.covers(folder) && existsSync(mark))) {
    return true;
  }

  if (!options.interactive) {
    warn(say('Ignored {0}, as there is no terminal to ask for trust. Pass --trust to apply it.', path));

    return false;
  }

  const details = `${say('{0} would start these MCP servers, with your rights:', path)}\n${entries}`;
  const agreed = trust.covers(folder)
    ? await ask({ kind: 'confirm', title: say("Start this folder's MCP servers?"), details })
    : await trust.request(ask, details, folder);

  if (agreed) {
    mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
    writeFileSync(mark, `${path}\n`, { mode: 0o600 });
  }

  return agreed === true;
}

function variablesOf(configuration: Configuration, workspaceFolder: string): Variables {
  const { env, home } = configuration.options.host;
  const values = {
    workspaceFolder,
    userHome: home,
    ...commandEnvironment(configuration),
  };

  return { values, withheld: Object.keys(env).filter((name) => !(name in values)) };
}

/** A server starts in the folder whose file lists it. `more` are variables for its entry and its process. */
function startingIn(
  start: string,
  server: WrittenServer,
  configuration: Configuration,
  more: Record<string, string> = {},
): ServerSettings {
  const { values, withheld } = variablesOf(configuration, start);
  const { target, ...settings } = settingsOf(server, { values: { ...values, ...more }, withheld });

  return {
    ...settings,
    target:
      target.kind === 'program'
        ? { ...target, cwd: resolve(start, target.cwd), env: { ...more, ...target.env } }
        : target,
  };
}

async function projectServers(folder: string, context: SourceContext): Promise<ServerSettings[]> {
  const { configuration } = context;
  const { directories, root, origin, options } = configuration;
  const path = mcpPaths(directories, folder).project;
  const written = await readServers(path, context, Boolean(options.trust || options.interactive));
  const start = join(root, relative(origin, folder));

  if (written.length === 0 || !(await isTrusted(folder, written, context))) {
    return [];
  }

  return written.map((server) => startingIn(start, server, configuration));
}

/** Of two servers with one name, the front end's counts, then that of the nearest folder, then the user's, then another agent's. */
export async function findServers(context: SourceContext): Promise<ServerSettings[]> {
  const { directories, root, origin, options, imported } = context.configuration;
  const variables = variablesOf(context.configuration, root);
  const own = await readServers(mcpPaths(directories, origin).user, context, true);
  const servers = own.map((server) => settingsOf(server, variables));

  for (const folder of foldersDownTo(origin)) {
    servers.push(...(await projectServers(folder, context)));
  }

  for (const [name, entry] of Object.entries(options.mcpServers ?? {})) {
    servers.push(settingsOf({ name, entry, place: name }, variables));
  }

  const ours = new Set(servers.map(({ name }) => name));

  // They come last, so that they take no tool's name from a server of ours.
  for (const server of imported.servers.filter(({ name }) => !ours.has(name))) {
    const start = join(root, server.folder);

    servers.push(
      startingIn(start, server, context.configuration, { CLAUDE_PROJECT_DIR: start, ...server.variables }),
    );
  }

  return [...new Map(servers.map((server) => [server.name, server])).values()];
}
