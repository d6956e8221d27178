/** The sessions of one editor. Each has its own engine, since each has its own directory and MCP servers. */

import { realpath } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { type McpServer, RequestError, type SessionInfo } from '@agentclientprotocol/sdk';
import { Queue } from '../../platform/queue.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { McpServerOption, OpenClient } from '../../protocol/client/options.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Notice } from '../../protocol/events.ts';
import { diagnosticPrinter } from '../headless.ts';
import { HeldEngine } from '../held-engine.ts';
import { plainText } from '../plain-text.ts';
import { bufferReader } from './buffers.ts';
import type { Editor } from './questions.ts';
import { EditorSession } from './session.ts';

export interface Opening {
  cwd: string;
  mcpServers?: McpServer[];
  /** Absent for a new session. */
  sessionId?: string;
  replays?: boolean;
}

function recordOf(pairs: readonly { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

function serverOf(server: McpServer): McpServerOption {
  return 'url' in server
    ? { type: server.type, url: server.url, headers: recordOf(server.headers) }
    : { command: server.command, args: server.args, env: recordOf(server.env) };
}

async function isSaved(client: Client, chatId: string): Promise<boolean> {
  return (await client.request('chats.list')).some(({ id }) => id === chatId);
}

export class EditorSessions {
  private readonly open = new Map<string, EditorSession>();
  /** The engine that the queue's present work has opened, until a session takes it over. */
  private unowned: HeldEngine | undefined;
  /** So that no chat is opened while it is still being opened or closed. */
  private readonly queue = new Queue();
  private isClosed = false;

  constructor(private readonly openClient: OpenClient) {}

  find(sessionId: string): EditorSession | undefined {
    return this.open.get(sessionId);
  }

  get(sessionId: string): EditorSession {
    const session = this.open.get(sessionId);

    if (!session) {
      throw RequestError.sessionNotFound(sessionId);
    }

    return session;
  }

  begin(editor: Editor, { cwd, mcpServers = [], sessionId, replays }: Opening): Promise<EditorSession> {
    if (!isAbsolute(cwd)) {
      throw new BananaError('invalid_input', `cwd must be an absolute path, which "${cwd}" is not.`);
    }

    const servers = Object.fromEntries(mcpServers.map((server) => [server.name, serverOf(server)]));
    let openedId = '';
    const readBuffer = bufferReader(editor, cwd, () => openedId);

    return this.withEngine({ workspace: cwd, mcpServers: servers, readBuffer }, async (client, notices) => {
      if (sessionId !== undefined) {
        if (!this.open.has(sessionId) && !(await isSaved(client, sessionId))) {
          throw RequestError.sessionNotFound(sessionId);
        }

        // Or the chat would count as open elsewhere, and be copied.
        await this.end(sessionId);
      }

      const opened = await client.openChat({ id: sessionId });
      const session = new EditorSession(sessionId ?? opened.status.id, editor, client, opened, [...notices]);

      openedId = session.id;
      this.unowned = undefined;
      this.open.set(session.id, session);

      if (replays) {
        session.replay(opened);
      }

      // An editor knows a session only once it has the response.
      setImmediate(() => void session.offerCommands());

      return session;
    });
  }

  async list(cwd: string | undefined): Promise<SessionInfo[]> {
    const root = cwd && (await realpath(cwd).catch(() => cwd));
    const chats = await this.withEngine({}, (client) => client.request('chats.list'));

    return chats.flatMap(({ id, workspace, title, updatedAt }) =>
      workspace && (!root || workspace === root)
        ? { sessionId: id, cwd: cwd || workspace, title: plainText(title), updatedAt }
        : [],
    );
  }

  close(sessionId: string): Promise<void> {
    return this.queue.add(() => this.end(sessionId));
  }

  delete(sessionId: string): Promise<void> {
    return this.withEngine({}, async (client) => {
      // A session whose chat was open elsewhere has gone on in a copy.
      const chatIds = new Set([sessionId, this.open.get(sessionId)?.chatId ?? sessionId]);

      client.subscribe(diagnosticPrinter());
      await this.end(sessionId);

      for (const chatId of chatIds) {
        if (await isSaved(client, chatId)) {
          await client.request('chats.delete', { chatId });
        }
      }
    });
  }

  async closeAll(): Promise<void> {
    this.isClosed = true;
    await this.unowned?.close();
    await this.queue.add(() => Promise.all([...this.open.keys()].map((sessionId) => this.end(sessionId))));
  }

  private async end(sessionId: string): Promise<void> {
    const session = this.open.get(sessionId);

    this.open.delete(sessionId);
    await session?.close();
  }

  /** The engine is closed afterwards, unless a session has taken it over. Until then, nobody can be asked. */
  private withEngine<Result>(
    options: Parameters<OpenClient>[0],
    work: (client: Client, notices: readonly Notice[]) => Promise<Result>,
  ): Promise<Result> {
    return this.queue.add(async () => {
      if (this.isClosed) {
        throw RequestError.requestCancelled();
      }

      const notices: Notice[] = [];
      const print = diagnosticPrinter();
      const engine: HeldEngine = new HeldEngine({
        open: (): Client => this.openClient(options),
        answers: () => this.unowned !== engine,
        hear: (event) =>
          this.unowned === engine && (event.type === 'notice' ? notices.push(event) : print(event)),
      });

      this.unowned = engine;

      try {
        return await work(await engine.client(), notices);
      } finally {
        await this.unowned?.close();
        this.unowned = undefined;
      }
    });
  }
}
