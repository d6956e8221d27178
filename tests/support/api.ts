/** The built program serving its API on a free port, and a plain WebSocket client of it. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type ClientOptions, WebSocket } from 'ws';
import { replySchema } from '../../src/frontends/api/replies.ts';
import type { createMachine } from './machine.ts';

// biome-ignore lint/suspicious/noExplicitAny: a test reads whichever fields the frame that it expects has.
export type Frame = { type: string } & Record<string, any>;

export type ApiClient = Awaited<ReturnType<typeof openSocket>>;

/** A socket that has sent nothing yet. Each frame that is read is held to the published schema. */
export async function openSocket(url: string, options?: ClientOptions) {
  const socket = new WebSocket(url.replace(/^http/, 'ws'), options);
  /** Every frame so far, read or not. */
  const frames: Frame[] = [];
  let read = 0;
  let wake = () => {};

  /** Resolves to the close code. */
  const closed = new Promise<number>((resolve) => socket.once('close', resolve));

  socket.on('message', (data) => {
    frames.push(JSON.parse(data.toString()));
    wake();
  });
  socket.on('close', () => wake()).on('error', () => {});
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');

  async function next(): Promise<Frame> {
    while (read === frames.length && socket.readyState !== WebSocket.CLOSED) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }

    const frame = frames[read];

    if (!frame) {
      throw new Error(`The socket closed after: ${JSON.stringify(frames.slice(-3))}`);
    }

    read += 1;
    expect(replySchema.parse(frame)).toEqual(frame);

    return frame;
  }

  /** Reads on to the first frame of one of these types, or to an `error`, and returns that. */
  async function until(...types: string[]): Promise<Frame> {
    for (;;) {
      const frame = await next();

      if (frame.type === 'error' || types.includes(frame.type)) {
        return frame;
      }
    }
  }

  const send = (frame: object) => socket.send(JSON.stringify(frame));

  return {
    socket,
    frames,
    closed,
    send,
    next,
    until,

    /** Sends a request, and returns the very next frame. */
    request(frame: object) {
      send(frame);

      return next();
    },

    /** Runs a turn and returns its `done` or `error`. `answer` gives the fields of each `permission_response`. */
    async chat(text: string, answer: (ticket: Frame) => object = () => ({ allowed: false })) {
      send({ type: 'chat', text });

      for (;;) {
        const frame = await until('done', 'permission_requested');

        if (frame.type !== 'permission_requested') {
          return frame;
        }

        send({ type: 'permission_response', ticketId: frame.ticketId, ...answer(frame) });
      }
    },
  };
}

/** A socket that has shown the token. */
export async function connectTo(url: string, token: string | undefined) {
  const client = await openSocket(url);

  expect(await client.request({ type: 'auth', token })).toEqual({ type: 'auth_success' });

  return client;
}

export function httpClient(url: string, token: string | undefined) {
  return async (path: string, init: RequestInit = {}) => {
    const headers = { authorization: `Bearer ${token}`, ...init.headers };
    const response = await fetch(url + path, { ...init, headers });

    return { status: response.status, body: (await response.json()) as Frame };
  };
}

/** `flags` are such as `serverFlags(model)`. The server ends with the test. */
export async function startApi(
  machine: ReturnType<typeof createMachine>,
  flags: string[] = [],
  env?: Record<string, string>,
) {
  const program = machine.start(['--api', '0', ...flags], { env });
  const url = await new Promise<string>((resolve, reject) => {
    program.child.stdout.on('data', () => {
      const address = /served at (\S+)\n/.exec(program.output.stdout)?.[1];

      if (address) {
        resolve(address);
      }
    });
    program.finished.then(({ stderr }) => reject(new Error(`The server ended: ${stderr}`)));
  });
  const token: string | undefined = flags.includes('--no-auth')
    ? undefined
    : JSON.parse(readFileSync(join(machine.configDirectory, 'token.json'), 'utf8').trim()).token;

  return { ...program, url, token, http: httpClient(url, token), connect: () => connectTo(url, token) };
}
