/** Which servers this run has: the user's, the project's once it is trusted, and the front end's. */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { EncodingError, readJsonFile } from '../../config/json-file.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { commandEnvironment } from '../../engine/configuration/keys.ts';
import type { FolderTrust } from '../../engine/configuration/trust.ts';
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

interface Reader {
  configuration: Configuration;
  trust: FolderTrust;
  ask: Ask;
  warn(text: string): void;
}

/** `mayApply` is false for a file that will be ignored for want of trust. */
async function readServers(path: string, { warn }: Reader, mayApply: boolean): Promise<WrittenServer[]> {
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
async function isTrusted(folder: string, servers: WrittenServer[], reader: Reader): Promise<boolean> {
  const { configuration, trust, ask, warn } = reader;
  const { options, directories, say } = configuration;
  const path = mcpPaths(directories, folder).project;
  const entries = servers.map(({ name, entry }) => `${name}: ${JSON.stringify(entry)}`).join('\n');
  const digest = createHash('sha256').update(`${path}\0${entries}`).digest('hex');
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

/** A server starts in the folder whose file lists it. */
async function projectServers(folder: string, reader: Reader): Promise<ServerSettings[]> {
  const { configuration } = reader;
  const { directories, root, origin, options } = configuration;
  const path = mcpPaths(directories, folder).project;
  const written = await readServers(path, reader, Boolean(options.trust || options.interactive));
  const start = join(root, relative(origin, folder));

  if (written.length === 0 || !(await isTrusted(folder, written, reader))) {
    return [];
  }

  return written.map((server) => {
    const { target, ...settings } = settingsOf(server, variablesOf(configuration, start));

    return {
      ...settings,
      target: target.kind === 'program' ? { ...target, cwd: resolve(start, target.cwd) } : target,
    };
  });
}

/** Of two servers with one name, the front end's counts, then that of the nearest folder, then the user's. */
export async function findServers(reader: Reader): Promise<ServerSettings[]> {
  const { directories, root, origin, options } = reader.configuration;
  const variables = variablesOf(reader.configuration, root);
  const own = await readServers(mcpPaths(directories, origin).user, reader, true);
  const servers = own.map((server) => settingsOf(server, variables));

  for (const folder of foldersDownTo(origin)) {
    servers.push(...(await projectServers(folder, reader)));
  }

  for (const [name, entry] of Object.entries(options.mcpServers ?? {})) {
    servers.push(settingsOf({ name, entry, place: name }, variables));
  }

  return [...new Map(servers.map((server) => [server.name, server])).values()];
}
