/** `banana remote`: starts background chats for the phone, in folders that the user has worked in. */
import { chatsDirectory } from '../../agent/saved-chats/chat-store.ts';
import { listChats } from '../../agent/saved-chats/list.ts';
import type { SubcommandOutput } from '../../engine/command.ts';
import { type Configuration, loadWithoutAsking } from '../../engine/configuration/configuration.ts';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { readSetup, type Setup, startBackgroundChat } from '../../platform/background-chats.ts';
import { listOpenChats } from '../../platform/open-chats.ts';
import { isDirectory } from '../../platform/paths.ts';
import { Queue } from '../../platform/queue.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Call } from '../../remote/messages.ts';
import { Companion } from './companion.ts';
import { folderOf } from './disclosure.ts';

const MAX_OPEN_CHATS = 50;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Latest first. A worktree counts as the folder that it is a copy of. */
function workedFolders({ directories }: Configuration): string[] {
  const folders = listChats(chatsDirectory(directories)).flatMap(
    ({ origin, workspace }) => origin ?? workspace ?? [],
  );

  return [...new Set(folders)].filter(isDirectory);
}

function setupFor(configuration: Configuration, chatId: string, folder: string): Setup {
  const { directories, options, say } = configuration;
  const isNamed = (path: string): boolean => folderOf(path, options.host.home) === folder;
  const saved = listChats(chatsDirectory(directories)).find(({ id }) => id === chatId);

  if (saved?.workspace && isNamed(saved.workspace)) {
    const { workspace, origin = workspace } = saved;

    return (
      readSetup(directories, chatId) ?? { cwd: origin, flags: origin === workspace ? {} : { worktree: true } }
    );
  }

  const cwd = !saved && UUID.test(chatId) && workedFolders(configuration).find(isNamed);

  if (!cwd) {
    throw new BananaError(
      'not_found',
      say('The phone can start a chat only in a folder that you have worked in.'),
    );
  }

  return { cwd, commandName: options.commandName };
}

/** A chat that is open already is left as it is, so asking twice starts one. */
async function start(configuration: Configuration, chatId: string, folder: string): Promise<boolean> {
  const { directories, options, say } = configuration;
  const open = listOpenChats(directories);

  if (open.some(({ id }) => id === chatId)) {
    return false;
  }

  if (open.length >= MAX_OPEN_CHATS) {
    throw new BananaError('busy', say('{0} chats are open on the computer already.', open.length));
  }

  const setup = setupFor(configuration, chatId, folder);
  // Whatever the settings say, or the chat was first started with, each request waits for a person.
  const flags = { ...setup.flags, yolo: false, autoApprove: false };

  await startBackgroundChat(options.host, { ...setup, chatId, flags });

  return true;
}

export async function runStarter(
  options: EngineOptions,
  { print, warn, emit }: SubcommandOutput,
): Promise<boolean> {
  const configuration = await loadWithoutAsking(options, warn);
  const { say, user } = configuration;
  const lifetime = new AbortController();
  const companion = new Companion({ configuration, emit, lifetime: lifetime.signal });
  const starts = new Queue();

  async function call(asked: Call): Promise<unknown> {
    if (asked.name !== 'start') {
      return workedFolders(configuration).map((path) => folderOf(path, options.host.home));
    }

    if (await starts.add(() => start(configuration, asked.chatId, asked.folder))) {
      print(say('Started the chat {0} in {1}.', asked.chatId, asked.folder));
    }

    return null;
  }

  try {
    await companion.resume(user.settings.remoteUuid ?? '');

    if (companion.link?.pairing.level !== 'full') {
      throw new BananaError(
        'config',
        say('No phone is paired with full control. Run /remotetooling in a chat.'),
      );
    }

    companion.link.add({ call });
    print(
      say(
        '{0} can start chats in the folders that you have worked in. Ctrl+C ends this, and leaves the chats running.',
        companion.link.pairing.peerName,
      ),
    );

    return await new Promise((resolve) => {
      companion.onEnded = (): void => {
        warn(say('The pairing has ended.'));
        resolve(false);
      };

      for (const signal of SIGNALS) {
        process.once(signal, () => resolve(true));
      }
    });
  } finally {
    await companion.close();
    lifetime.abort();
  }
}
