/** Lends UltraMemory a chat to log in, and a model of the provider that has already seen that chat. */
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Chat } from '../../agent/log/chat.ts';
import { claimChat } from '../../agent/log/chat-claim.ts';
import { LogFile, parseLine } from '../../agent/log/log-file.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { foldersWithSettings } from '../../engine/configuration/project-settings.ts';
import { ChatModels, openChoice } from '../../engine/models/chat-models.ts';
import { selectProvider } from '../../engine/models/selection.ts';
import { LOG_VERSION, type LogEntry } from '../../protocol/log.ts';
import type { Provider } from '../../providers/provider.ts';

const PURPOSE = 'memory';

export interface ChatAccess {
  chat: Chat;
  entries: LogEntry[];
  /** Metered into `chat`. Undefined when the chat's own provider is not at hand. */
  model(signal: AbortSignal): Promise<Provider | undefined>;
  release(): void;
}

function entriesIn(text: string): LogEntry[] {
  const entries = text.split('\n').flatMap((line) => parseLine(line) ?? []);

  return entries.some((entry) => entry.type === 'header' && entry.version > LOG_VERSION) ? [] : entries;
}

export function accessOpenChat({ chat, models }: Pick<ChatContext, 'chat' | 'models'>): ChatAccess {
  return {
    chat,
    entries: entriesIn(readFileSync(chat.file.path, 'utf8')),
    async model(): Promise<Provider | undefined> {
      const { provider, baseUrl } = models.remembered;
      // The user may have switched since the last turn.
      const isTheSame = provider === chat.settings?.provider && baseUrl === chat.settings.baseUrl;

      return isTheSame && models.current === models.chosen ? models.small(PURPOSE) : undefined;
    },
    release(): void {},
  };
}

async function ownModels(
  configuration: Configuration,
  chat: Chat,
  signal: AbortSignal,
): Promise<ChatModels | undefined> {
  const vendor = configuration.vendors.find(({ id }) => id === chat.settings?.provider);

  // The embedded model is too heavy to load in the background.
  if (!chat.settings || vendor?.isEmbedded) {
    return undefined;
  }

  const { provider, model, baseUrl, workspace } = chat.settings;

  // A project's settings can move a provider to another address.
  if (
    workspace !== configuration.root &&
    (configuration.project || foldersWithSettings(workspace).length > 0)
  ) {
    return undefined;
  }

  const selection = await selectProvider(configuration, { provider, model, baseUrl });
  const quietly = (): void => {};

  return selection.vendor.id === provider
    ? new ChatModels(
        configuration,
        chat,
        await openChoice(configuration, selection, quietly, signal),
        quietly,
      )
    : undefined;
}

/** Undefined while another process has the chat open. */
export function accessSavedChat(configuration: Configuration, path: string): ChatAccess | undefined {
  const id = basename(path, '.jsonl');
  const releaseClaim = claimChat(join(dirname(path), '.in-use'), id);
  let models: ChatModels | undefined;

  if (!releaseClaim) {
    return undefined;
  }

  try {
    const text = readFileSync(path, 'utf8');
    const entries = entriesIn(text);
    const chat = new Chat(id, new LogFile(path, text.endsWith('\n') ? '' : '\n'));

    for (const entry of entries) {
      if (entry.type === 'settings' || entry.type === 'usage') {
        chat.apply(entry);
      }
    }

    return {
      chat,
      entries,
      async model(signal): Promise<Provider | undefined> {
        models = await ownModels(configuration, chat, signal);

        return models?.small(PURPOSE);
      },
      release(): void {
        models?.close();
        chat.file.close();
        releaseClaim();
      },
    };
  } catch (error) {
    releaseClaim();

    throw error;
  }
}
