/** Which servers this run has: the user's, the project's once it is trusted, and the front end's. */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readJsonFile } from '../../config/json-file.ts';
import {
  type ServerSettings,
  serversIn,
  settingsOf,
  type Variables,
  type WrittenServer,
} from '../../config/mcp.ts';
import { mcpPaths } from '../../config/mcp-paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Ask } from '../../protocol/questions.ts';
import type { Configuration } from '../configuration.ts';
import { commandEnvironment } from '../keys.ts';
import type { FolderTrust } from '../trust.ts';

interface Reader {
  configuration: Configuration;
  trust: FolderTrust;
  ask: Ask;
  warn(text: string): void;
}

async function readServers(path: string, { warn }: Reader): Promise<WrittenServer[]> {
  try {
    const document = await readJsonFile(path);

    return document ? serversIn(document) : [];
  } catch (error) {
    warn(messageOf(error));

    return [];
  }
}

/** Consent covers exactly the entries that were shown, so that a changed file is asked about again. */
async function isTrusted(path: string, servers: WrittenServer[], reader: Reader): Promise<boolean> {
  const { configuration, trust, ask, warn } = reader;
  const { options, directories, say } = configuration;
  const entries = servers.map(({ name, entry }) => `${name}: ${JSON.stringify(entry)}`).join('\n');
  const digest = createHash('sha256').update(`${path}\0${entries}`).digest('hex');
  const mark = join(directories.config, 'trusted', `mcp-${digest}`);

  if (options.trust || (trust.isGiven && existsSync(mark))) {
    return true;
  }

  if (!options.interactive) {
    warn(say('Ignored {0}, as there is no terminal to ask for trust. Pass --trust to apply it.', path));

    return false;
  }

  const details = `${say('{0} would start these MCP servers, with your rights:', path)}\n${entries}`;
  const agreed = trust.isGiven
    ? await ask({ kind: 'confirm', title: say("Start this folder's MCP servers?"), details })
    : await trust.request(ask, details);

  if (agreed) {
    mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
    writeFileSync(mark, `${path}\n`, { mode: 0o600 });
  }

  return agreed === true;
}

function variablesOf(configuration: Configuration): Variables {
  const { env, home } = configuration.options.host;
  const values = {
    workspaceFolder: configuration.root,
    userHome: home,
    ...commandEnvironment(configuration),
  };

  return { values, withheld: Object.keys(env).filter((name) => !(name in values)) };
}

/** Of two servers with one name, the front end's counts, then the project's. */
export async function findServers(reader: Reader): Promise<ServerSettings[]> {
  const { directories, origin, options } = reader.configuration;
  const paths = mcpPaths(directories, origin);
  const project = await readServers(paths.project, reader);
  const written = [
    ...(await readServers(paths.user, reader)),
    ...(project.length > 0 && (await isTrusted(paths.project, project, reader)) ? project : []),
    ...Object.entries(options.mcpServers ?? {}).map(([name, entry]) => ({ name, entry, place: name })),
  ];
  const variables = variablesOf(reader.configuration);

  return [...new Map(written.map((server) => [server.name, settingsOf(server, variables)])).values()];
}
