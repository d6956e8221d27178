/** The background job that distils facts from chats that have gone quiet. */

import { type Stats, utimesSync } from 'node:fs';
import { chatsDirectory, savedChatPaths } from '../../agent/saved-chats/chat-store.ts';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { cutAt } from '../../platform/cut.ts';
import { statusOf } from '../../platform/files.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Notice } from '../../protocol/events.ts';
import type { LogEntry } from '../../protocol/log.ts';
import { type Message, textOf, typedTextOf } from '../../protocol/messages.ts';
import type { Provider } from '../../providers/provider.ts';
import { askOnce } from '../../providers/side-request.ts';
import { accessOpenChat, accessSavedChat, type ChatAccess } from './chat-access.ts';
import system from './distil.md';
import { addMemory, listMemories, type MemoryFile, objectionTo, oneLine } from './store.ts';

const MINUTE_MS = 60_000;
const IDLE_MS = 5 * MINUTE_MS;
const RESCAN_MS = 15 * MINUTE_MS;
const REQUEST_LIMIT_MS = MINUTE_MS;

const MIN_MESSAGES = 2;
const MAX_MESSAGE_CHARACTERS = 2000;
const MAX_EXCERPT_CHARACTERS = 24_000;
const MAX_FACTS = 10;
const LIST_MARK = /^([-*•]|\d+[.)])\s+/;
const NOT_A_FACT = /^\W*none\W*$|^```|:$/i;

interface Excerpt {
  text: string;
  /** How many of the log's messages have been read once this has. */
  messages: number;
}

function spokenIn(message: Message): string {
  if (message.role === 'assistant') {
    return textOf(message).trim();
  }

  return message.role === 'user' && !message.note ? typedTextOf(message).trim() : '';
}

/** The next of what the user and the model said that has not been read, or undefined while that is too little. */
function unreadExcerpt(entries: readonly LogEntry[], keys: readonly string[]): Excerpt | undefined {
  const messages = entries.flatMap((entry) => (entry.type === 'message' ? entry.message : []));
  const passages: string[] = [];
  let read = entries.findLast((entry) => entry.type === 'memory_scan')?.messages ?? 0;
  let characters = 0;

  for (const message of messages.slice(read)) {
    const spoken = cutAt(concealKeys(spokenIn(message), keys), MAX_MESSAGE_CHARACTERS);

    characters += spoken.length;

    if (characters > MAX_EXCERPT_CHARACTERS) {
      break;
    }

    passages.push(...(spoken ? [`<${message.role}>\n${spoken}\n</${message.role}>`] : []));
    read += 1;
  }

  return passages.length < MIN_MESSAGES ? undefined : { text: passages.join('\n'), messages: read };
}

async function distil(
  provider: Provider,
  excerpt: Excerpt,
  keys: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  const reply = await askOnce(provider, system, excerpt.text, signal);

  // A reply that was cut off or refused is no list of facts, and asking again would only cost more.
  return (reply.stop === 'end' ? textOf(reply).split('\n') : [])
    .map((line) => oneLine(line).replace(LIST_MARK, ''))
    .filter((fact) => !NOT_A_FACT.test(fact) && !objectionTo(fact, keys))
    .slice(0, MAX_FACTS);
}

export class UltraMemory {
  /** By path, until when a chat is not worth reading while it keeps this size. */
  private readonly resting = new Map<string, { size: number; until: number }>();
  private readonly told = new Set<string>();
  private borrowed: ChatContext | undefined;
  private round: { controller: AbortController; done: Promise<void> } | undefined;

  constructor(
    private readonly services: FeatureServices,
    private readonly file: MemoryFile,
    private readonly sessions: ReadonlySet<ChatContext>,
  ) {}

  /** Does nothing while the last round is still going. */
  startRound(): void {
    if (this.round) {
      return;
    }

    const controller = new AbortController();
    const done = this.scanAll(AbortSignal.any([controller.signal, this.services.lifetime]))
      .catch((error) => this.warn(error))
      .finally(() => {
        this.round = undefined;
      });

    this.round = { controller, done };
  }

  async stopRound(): Promise<void> {
    this.round?.controller.abort();
    await this.round?.done;
  }

  /** A scan must not outlive the claim of the chat that it writes in. */
  async letGoOf(session: ChatContext): Promise<void> {
    if (this.borrowed === session) {
      await this.stopRound();
    }
  }

  private async scanAll(signal: AbortSignal): Promise<void> {
    const { directories, settings } = this.services.configuration;
    const since = Date.parse(settings.ultraMemoryEnabledAt ?? '');

    for (const path of savedChatPaths(chatsDirectory(directories))) {
      const status = statusOf(path);
      const rest = this.resting.get(path);
      const isResting = rest !== undefined && rest.size === status?.size && Date.now() < rest.until;

      if (
        status &&
        status.mtimeMs >= since &&
        Date.now() - status.mtimeMs >= IDLE_MS &&
        !isResting &&
        !signal.aborted
      ) {
        const until = await this.visit(path, status, signal).catch((error) => {
          if (!signal.aborted) {
            this.warn(error);
          }

          return Date.now() + RESCAN_MS;
        });

        this.resting.set(path, { size: statusOf(path)?.size ?? 0, until });
      }
    }
  }

  /** Resolves to the time when the chat is next worth a look. */
  private async visit(path: string, { atimeMs, mtimeMs, size }: Stats, signal: AbortSignal): Promise<number> {
    const session = [...this.sessions].find(({ chat }) => chat.file.path === path);
    const access = session ? accessOpenChat(session) : accessSavedChat(this.services.configuration, path);

    if (!access) {
      return 0;
    }

    const lastMessage = access.chat.history.messages.at(-1);

    this.borrowed = session;

    try {
      return await this.scan(access, signal);
    } finally {
      this.borrowed = undefined;
      access.release();

      // The file's time says when the user last worked in the chat, which is what `--resume` goes by.
      if (access.chat.history.messages.at(-1) === lastMessage && (statusOf(path)?.size ?? size) !== size) {
        utimesSync(path, atimeMs / 1000, mtimeMs / 1000);
      }
    }
  }

  private async scan({ chat, entries, model }: ChatAccess, signal: AbortSignal): Promise<number> {
    const due = Date.parse(entries.findLast((entry) => entry.type === 'memory_scan')?.at ?? '') + RESCAN_MS;

    if (Date.now() < due) {
      return due;
    }

    const keys = await this.file.keys();
    const excerpt = unreadExcerpt(entries, keys);
    const provider = excerpt && (await model(signal));

    if (!excerpt || !provider) {
      return Number.POSITIVE_INFINITY;
    }

    // No request is paid for while the file is too damaged to take its facts.
    listMemories(this.file);

    const facts = await distil(
      provider,
      excerpt,
      keys,
      AbortSignal.any([signal, AbortSignal.timeout(REQUEST_LIMIT_MS)]),
    );

    chat.append({ type: 'memory_scan', at: new Date().toISOString(), messages: excerpt.messages });

    for (const fact of facts) {
      if ((await addMemory(this.file, fact)).isNew) {
        this.tell('info', this.services.configuration.say('UltraMemory saved: {0}', fact));
      }
    }

    return Date.now() + RESCAN_MS;
  }

  private warn(error: unknown): void {
    this.tell(
      'warning',
      this.services.configuration.say('UltraMemory passed over a chat: {0}', messageOf(error)),
    );
  }

  private tell(level: Notice['level'], text: string): void {
    if (!this.told.has(text)) {
      this.told.add(text);
      this.services.emit({ type: 'notice', level, text });
    }
  }
}
