/** Adds a server to `mcp.json`, or removes one. Comments and the other entries survive. */
import { readJsonFile } from '../../config/json-file.ts';
import { type Change, updateJsonFile } from '../../config/save.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { BananaError } from '../../protocol/errors.ts';
import { mcpPaths } from './paths.ts';
import { type McpEntry, SERVER_LISTS } from './settings.ts';

interface ServerChoice {
  name: string;
  project?: boolean;
}

function pathOf({ directories, root }: Configuration, { project }: ServerChoice): string {
  return mcpPaths(directories, root)[project ? 'project' : 'user'];
}

export async function addServer(
  configuration: Configuration,
  choice: ServerChoice & { entry: McpEntry },
): Promise<string> {
  const { say } = configuration;
  const { name, entry } = choice;
  const path = pathOf(configuration, choice);

  if (!/^[\w.-]+$/.test(name)) {
    throw new BananaError('invalid_input', say("A server's name has only letters, digits, dots, _ and -."));
  }

  if (entry.url !== undefined && !/^(https?:\/\/.|\$\{)/i.test(entry.url)) {
    throw new BananaError('invalid_input', say("A server's URL starts with http:// or https://."));
  }

  await updateJsonFile(path, (document): Change[] => {
    if (SERVER_LISTS.some((list) => document.keysAt([list]).includes(name))) {
      throw new BananaError(
        'invalid_input',
        say('{0} already has a server {1}. Remove it first.', path, name),
      );
    }

    return [[['mcpServers', name], entry]];
  });

  return say('Added {0} to {1}.', name, path);
}

export async function removeServer(configuration: Configuration, choice: ServerChoice): Promise<string> {
  const { say } = configuration;
  const { name } = choice;
  const path = pathOf(configuration, choice);
  const document = await readJsonFile(path);
  const lists = SERVER_LISTS.filter((list) => document?.keysAt([list]).includes(name));

  if (lists.length === 0) {
    throw new BananaError('not_found', say('{0} has no server {1}.', path, name));
  }

  await updateJsonFile(path, () => lists.map((list): Change => [[list, name], undefined]));

  return say('Removed {0} from {1}.', name, path);
}
