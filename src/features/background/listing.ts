/** Keeps this engine's entries in the list of open chats, and the socket that they name. */
import { randomBytes } from 'node:crypto';
import manifest from '../../../package.json' with { type: 'json' };
import { fallbackTitle, firstPromptOf, startOf } from '../../agent/saved-chats/wording.ts';
import type { Holder } from '../../engine/configuration/options.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { acceptEnding, listenAt, newAddress } from '../../platform/detached.ts';
import { ownBirth } from '../../platform/liveness.ts';
import { listOpenChats, prepareOpenChats, removeOpenChat, writeOpenChat } from '../../platform/open-chats.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { OpenChat } from '../../protocol/open-chats.ts';
import type { Question } from '../../protocol/questions.ts';
import type { Tracker } from './tracker.ts';

const LINE_CHARACTERS = 300;
const COST_INTERVAL_MS = 1000;

/** These may change an entry's state. Any other event changes at most its cost or title, which can wait. */
const URGENT: EngineEvent['type'][] = [
  'turn_start',
  'turn_end',
  'question',
  'question_closed',
  'progress',
  'notice',
];
const LATER: EngineEvent['type'][] = ['usage', 'status', 'message'];

function lineOf(question: Question): string {
  return startOf(
    question.kind === 'approve' ? `${question.display.title}: ${question.display.subject}` : question.title,
    LINE_CHARACTERS,
  );
}

export class Listing {
  /** By chat: when it was listed, and the entry as it was last written. */
  private readonly entries = new Map<Tracker, { openedAt: string; written?: string }>();
  private listening: Promise<{ socket?: OpenChat['socket']; close?(): void }> | undefined;
  private soon: NodeJS.Immediate | undefined;
  private later: NodeJS.Timeout | undefined;
  private readonly birth = ownBirth();

  constructor(
    private readonly services: FeatureServices,
    private readonly holder: Holder,
  ) {
    services.client.subscribe(({ type }) => {
      if (URGENT.includes(type)) {
        this.soon ??= setImmediate(this.refresh);
      } else if (LATER.includes(type)) {
        this.later ??= setTimeout(this.refresh, COST_INTERVAL_MS).unref();
      }
    });
  }

  /** Resolves once the entry is written as the chat is now. */
  async add(tracker: Tracker): Promise<void> {
    if (!tracker.isClosed) {
      this.entries.set(tracker, this.entries.get(tracker) ?? { openedAt: new Date().toISOString() });
      await this.write(tracker);
    }
  }

  remove(tracker: Tracker): void {
    if (this.entries.delete(tracker)) {
      removeOpenChat(this.services.configuration.directories, {
        id: tracker.session.chat.id,
        pid: process.pid,
      });
    }
  }

  async close(): Promise<void> {
    (await this.listening?.catch(() => undefined))?.close?.();
  }

  private readonly refresh = (): void => {
    clearImmediate(this.soon);
    clearTimeout(this.later);
    this.soon = undefined;
    this.later = undefined;

    for (const tracker of this.entries.keys()) {
      // The next change tries again.
      this.write(tracker).catch(() => {});
    }
  };

  private async listen(): NonNullable<Listing['listening']> {
    const { serve } = this.holder;
    const directory = prepareOpenChats(this.services.configuration.directories);

    // This clears what killed processes left, even for a user who never lists the chats.
    listOpenChats(this.services.configuration.directories);
    acceptEnding(this.birth);

    if (!serve) {
      return {};
    }

    const socket = { address: newAddress(directory), token: randomBytes(32).toString('hex') };

    return {
      socket,
      close: await listenAt(socket.address, (peer) => serve(this.services.client, peer, socket.token)),
    };
  }

  private async write(tracker: Tracker): Promise<void> {
    this.listening ??= this.listen();

    const { chat, status } = tracker.session;
    const { socket } = await this.listening;
    const { questions, isInTurn, progress } = (await this.services.client.snapshot(chat.id, 0)).state;
    const entry = this.entries.get(tracker);

    if (!entry) {
      return;
    }

    const [question] = questions;
    const activity = isInTurn || progress ? 'working' : 'idle';
    const listed: OpenChat = {
      id: chat.id,
      title: chat.title ?? fallbackTitle(firstPromptOf(chat.history.prompts)),
      workspace: status.workspace,
      state: question ? 'waiting' : activity,
      kind: this.holder.kind,
      spending: chat.spending,
      waitsFor: question && lineOf(question),
      problem: tracker.problem && startOf(tracker.problem, LINE_CHARACTERS),
      openedAt: entry.openedAt,
      version: manifest.version,
      pid: process.pid,
      birth: this.birth,
      socket,
    };
    const text = JSON.stringify(listed);

    if (text !== entry.written) {
      writeOpenChat(this.services.configuration.directories, listed);
      entry.written = text;
    }
  }
}
