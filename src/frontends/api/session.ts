/** One client's engine, and the chat that it is in. Both open on first use. */

import { isAbsolute } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { OpenedChat } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { ClientOptions, OpenClient } from '../../protocol/client/options.ts';
import type { CarriedSettings, LiveSettings } from '../../protocol/client/requests.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import { HeldEngine } from '../held-engine.ts';

/** All that another engine needs to work as this one does, but for the grants. */
export interface SessionSetup {
  workspace?: string;
  settings?: CarriedSettings;
}

export interface ApiSessionOptions extends Pick<ClientOptions, 'attended' | 'whenRead'> {
  openClient: OpenClient;
  hear(event: EngineEvent, client: Client): void;
}

/** What a chat reads only as it opens. */
function fixedGuardsOf({ sandbox, maxCost, permissions }: Record<string, unknown>): unknown[] {
  return [sandbox, maxCost, (permissions as { protectedPaths?: unknown } | undefined)?.protectedPaths];
}

export class ApiSession {
  /** It outlasts `release`, so that the next turn goes on with the same chat. */
  chatId: string | undefined;

  private engine: HeldEngine;
  private isChatOpen = false;
  /** Whether a guard that a chat reads only as it opens has changed since. */
  private isOutdated = false;
  private releasing: Promise<void> | undefined;

  constructor(
    private readonly options: ApiSessionOptions,
    private origin: SessionSetup = {},
  ) {
    this.engine = this.engineFor(origin);
  }

  client(): Promise<Client> {
    return this.engine.client();
  }

  holds(chatId: string): boolean {
    return this.chatId === chatId && (this.isChatOpen || this.releasing !== undefined);
  }

  async currentSetup(): Promise<SessionSetup> {
    const settings = await (await this.client()).request('settings.carry');

    return { workspace: this.origin.workspace, settings };
  }

  async openChat(): Promise<{ client: Client; chatId: string }> {
    const client = await this.client();

    await (this.isOutdated ? this.release() : this.releasing);
    this.isOutdated = false;

    if (!this.isChatOpen || this.chatId === undefined) {
      this.chatId = (await client.openChat({ id: this.chatId })).status.id;
      this.isChatOpen = true;
    }

    return { client, chatId: this.chatId };
  }

  /** Resolves to the settings as they then are. */
  async updateSettings(values: Record<string, unknown>, save: boolean): Promise<LiveSettings> {
    const client = await this.client();
    const before = await client.request('settings.read');
    const after = await client.request('settings.update', { values, save });

    this.isOutdated ||= !isDeepStrictEqual(fixedGuardsOf(before), fixedGuardsOf(after));

    return after;
  }

  /** A load that fails leaves the present chat as it is. */
  async load(chatId: string): Promise<OpenedChat> {
    const client = await this.client();

    if (chatId === this.chatId) {
      await this.release();
    }

    const opened = await client.request('chats.open', { chatId });

    await this.release();
    this.chatId = opened.status.id;
    this.isChatOpen = true;

    return opened;
  }

  async clear(): Promise<void> {
    const { chatId, isChatOpen } = this;

    this.chatId =
      isChatOpen && chatId !== undefined
        ? (await (await this.client()).runCommand(chatId, '/clear')).opened?.status.id
        : undefined;
  }

  /** The chat and the changed settings come along. Grants and running commands belong to the old workspace. */
  async moveTo(workspace: string): Promise<void> {
    if (!isAbsolute(workspace)) {
      throw new BananaError(
        'invalid_input',
        `The workspace must be an absolute path, which "${workspace}" is not.`,
      );
    }

    const origin = { ...(await this.currentSetup()), workspace };
    const engine = this.engineFor(origin);

    await engine.client();
    await this.close();
    this.origin = origin;
    this.engine = engine;
  }

  /** Stops the chat's turn, and lets others open it. */
  release(): Promise<void> {
    const { chatId } = this;

    if (this.isChatOpen && chatId !== undefined) {
      this.isChatOpen = false;
      this.releasing = this.client()
        .then((client) => client.request('chats.close', { chatId }))
        .finally(() => {
          this.releasing = undefined;
        });
    }

    return this.releasing ?? Promise.resolve();
  }

  async close(): Promise<void> {
    await Promise.all([this.releasing, this.engine.close()]);
    this.isChatOpen = false;
  }

  private engineFor({ workspace, settings }: SessionSetup): HeldEngine {
    const { openClient, hear, attended, whenRead } = this.options;

    return new HeldEngine({
      open: (): Client => openClient({ attended, whenRead, ...(workspace !== undefined && { workspace }) }),
      hear,
      answers: ({ kind }): boolean => attended === true && kind === 'approve',
      prepare: (client): Promise<void> | undefined => settings && client.request('settings.adopt', settings),
    });
  }
}
