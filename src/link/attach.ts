/** The first line each way on a chat's socket, which settles the token and the version before any call. */
import { timingSafeEqual } from 'node:crypto';
import type { Duplex } from 'node:stream';
import manifest from '../../package.json' with { type: 'json' };
import { connectTo } from '../platform/detached.ts';
import { tryJson } from '../platform/fallback.ts';
import type { Client } from '../protocol/client/client.ts';
import { BananaError, type Failure, messageOf } from '../protocol/errors.ts';
import type { OpenChat } from '../protocol/open-chats.ts';
import { overriding } from './calls.ts';
import { connectClient, serveClient } from './socket.ts';

const MAX_GREETING_BYTES = 4096;
const GREETING_MS = 10_000;

export interface Attachment {
  /** Its `close` only detaches. */
  client: Client;
  /** Resolves when the connection is gone, from either end. */
  closed: Promise<void>;
}

/** Neither end says more until it has been answered. Undefined when the line is late, too long or never comes. */
function readGreeting<Greeting>(socket: Duplex): Promise<Greeting | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(finish, GREETING_MS).unref();
    let text = '';

    function finish(): void {
      clearTimeout(timer);
      socket.off('data', read).off('close', finish);
      resolve(text.endsWith('\n') ? tryJson<Greeting>(text) : undefined);
    }

    function read(chunk: Buffer): void {
      text += chunk;

      if (text.endsWith('\n') || text.length > MAX_GREETING_BYTES) {
        finish();
      }
    }

    socket.on('data', read).on('close', finish);
    socket.on('error', () => socket.destroy());
  });
}

function otherVersion(chatVersion: string, clientVersion: unknown): BananaError {
  return new BananaError(
    'unsupported',
    `That chat runs in Banana ${chatVersion}, and this is ${clientVersion}. End it with "banana stop" once its turn is over, then try again: it resumes in this version.`,
  );
}

function isSame(given: unknown, token: string): boolean {
  const [first, second] = [Buffer.from(String(given)), Buffer.from(token)];

  return first.length === second.length && timingSafeEqual(first, second);
}

/** A message that a turn gives back after its sender has detached starts the next turn. */
function keepingSteers(client: Client, socket: Duplex): Client {
  return overriding(client, {
    async steer(chatId, prompt): Promise<boolean> {
      const isTaken = await client.steer(chatId, prompt);
      const text = typeof prompt === 'string' ? prompt : prompt.text;

      if (!isTaken && !socket.writable) {
        await client.request('background.deliver', { chatId, text });
      }

      return isTaken;
    },
  });
}

/** Serves `client` to a peer that knows the token and has our version. */
export async function acceptClient(client: Client, socket: Duplex, token: string): Promise<void> {
  const greeting = await readGreeting<{ token?: unknown; version?: unknown }>(socket);

  if (!isSame(greeting?.token, token)) {
    socket.destroy();
  } else if (greeting?.version === manifest.version) {
    serveClient(keepingSteers(client, socket), socket);
    socket.write('{}\n');
  } else {
    const { code, message } = otherVersion(manifest.version, greeting?.version);

    socket.end(`${JSON.stringify({ failure: { code, message } })}\n`);
  }
}

/** Rejects with the code `closed` when the chat has just ended. */
export async function attachTo({ id, kind, version, socket: access }: OpenChat): Promise<Attachment> {
  if (!access) {
    const holder = kind === 'task' ? 'a run in the foreground' : 'another program';

    throw new BananaError('busy', `The chat ${id} belongs to ${holder}, which takes no other client.`);
  }

  if (version !== manifest.version) {
    throw otherVersion(version, manifest.version);
  }

  const socket = await connectTo(access.address).catch((error: unknown) => {
    throw new BananaError('closed', `Cannot reach the chat ${id}: ${messageOf(error)}.`);
  });
  const closed = new Promise<void>((resolve) => socket.once('close', () => resolve()));
  const answered = readGreeting<{ failure?: Failure }>(socket);

  socket.write(`${JSON.stringify({ token: access.token, version: manifest.version })}\n`);

  const answer = await answered;

  if (answer && !answer.failure) {
    return { client: connectClient(socket), closed };
  }

  const { code, message }: Failure =
    answer?.failure ??
    (socket.destroyed
      ? { code: 'closed', message: `The chat ${id} has ended.` }
      : { code: 'busy', message: `The chat ${id} does not answer. If Ctrl+Z suspended it, run fg there.` });

  socket.destroy();

  throw new BananaError(code, message);
}
