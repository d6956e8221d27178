/** `/plugin add|remove|list`. */

import { join } from 'node:path';
import { withProgress } from '../../agent/turn.ts';
import { type CommandContext, splitFirstWord, usageError } from '../../engine/command.ts';
import { isPresent } from '../../platform/paths.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { typedPath, unquoted } from '../../workspace/typed-path.ts';
import { addPlugin, type NpmContext, removePlugin } from './npm.ts';
import type { LoadedPlugin } from './registry.ts';
import { installedVersion, readPluginNames } from './store.ts';

const LOCAL_SOURCE = /^(\.|\/|~|file:)|^[^:]+\.(tgz|tar|tar\.gz)$/i;

function list({ configuration, say }: CommandContext, loaded: readonly LoadedPlugin[]): string {
  const { directories } = configuration;
  const lines = readPluginNames(directories).map((name) => {
    const plugin = loaded.find((candidate) => candidate.name === name);
    const title = `${name} ${installedVersion(directories, name) ?? ''}`.trim();

    if (!plugin) {
      return say('{0}: loads at the next start', title);
    }

    const added = [
      ...plugin.providers.map(({ id }) => id),
      ...plugin.commands.map((command) => command.name),
      ...plugin.tools.map((tool) => tool.name),
      ...(plugin.messageHooks.length > 0 ? ['onBeforeMessage'] : []),
      ...(plugin.replyHooks.length > 0 ? ['onAfterMessage'] : []),
    ];

    return plugin.failure
      ? say('{0}: failed to load: {1}', title, plugin.failure)
      : [title, added.join(', ')].filter(Boolean).join(': ');
  });

  return lines.join('\n') || say('No plugins are installed. Add one with /plugin add <package>.');
}

/** What npm is given: an absolute path, or a name, version or URL as it was typed. */
function sourceOf({ session, say }: CommandContext, argument: string): string {
  const typed = unquoted(argument);
  const path = typedPath(session.workspace, typed.replace(/^file:(\/\/)?/i, ''));

  if (LOCAL_SOURCE.test(typed)) {
    if (!isPresent(path)) {
      throw new BananaError('not_found', say('There is no file or folder at {0}.', path));
    }

    return path;
  }

  // Guessing wrong would run a stranger's package.
  if (!typed.startsWith('@') && isPresent(join(path, 'package.json'))) {
    throw usageError(say('Write ./{0} for the folder, or {0}@latest for the npm package.', typed));
  }

  if (/^-|\s/.test(typed)) {
    throw usageError(say('"{0}" is not a package. Give one name, tarball or folder.', typed));
  }

  return typed;
}

async function withNpm<Result>(
  context: CommandContext,
  work: (npm: NpmContext) => Promise<Result>,
): Promise<Result> {
  const { configuration, session, signal, say } = context;
  const npm = { directories: configuration.directories, env: session.workspace.env, signal, say };

  return withProgress(context, say('Running npm'), () => work(npm));
}

async function add(context: CommandContext, argument: string): Promise<string> {
  const source = sourceOf(context, argument);
  const name = await withNpm(context, (npm) => addPlugin(npm, source));

  return context.say('Added {0}. It loads at the next start, and runs with all your rights.', name);
}

async function remove(context: CommandContext, name: string): Promise<string> {
  const { configuration, say } = context;

  if (!readPluginNames(configuration.directories).includes(name)) {
    throw new BananaError('not_found', say('There is no plugin {0}. /plugin list shows them.', name));
  }

  await withNpm(context, (npm) => removePlugin(npm, name));

  return say('Removed {0}. It is gone from the next start.', name);
}

export async function managePlugins(
  context: CommandContext,
  argument: string,
  loaded: readonly LoadedPlugin[],
): Promise<CommandResult> {
  const [word, subject] = splitFirstWord(argument);
  const action = word.toLowerCase() || 'list';

  if (action === 'list') {
    return { text: list(context, loaded) };
  }

  if (action === 'add' && subject) {
    return { text: await add(context, subject) };
  }

  if (action === 'remove' && subject) {
    return { text: await remove(context, unquoted(subject)) };
  }

  throw usageError(context.say('Use /plugin add <package>, /plugin remove <package> or /plugin list.'));
}
