/** All that depends on the system in a chat that outlives its terminal: its process, and its socket's address. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, closeSync, mkdtempSync, openSync, rmSync, symlinkSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Host } from '../protocol/host.ts';
import { tryOr } from './fallback.ts';
import { isRunning } from './liveness.ts';
import { describeExit, startProgram } from './programs.ts';
import { ownArguments } from './runtime.ts';
import { IS_WINDOWS } from './windows/names.ts';
import { hearStopRequests, keepToOwner, pipeAddress, requestStop } from './windows/pipes.ts';

/** macOS allows 103 bytes, and Linux 107. A longer path would be cut off without a word. */
const MAX_ADDRESS_BYTES = 100;
const STOP_GRACE_MS = 10_000;
const POLL_MS = 20;

/** `directory` must be one that only its owner can enter. */
export function newAddress(directory: string): string {
  return IS_WINDOWS
    ? pipeAddress(randomBytes(16).toString('hex'))
    : join(directory, `${randomBytes(6).toString('hex')}.sock`);
}

export function removeAddress(address: string): void {
  // A named pipe goes with its process.
  if (!IS_WINDOWS) {
    rmSync(address, { force: true });
  }
}

/** A long address is reached through a short link to its folder, so the socket itself never leaves that folder. */
async function withShortPath<Result>(
  address: string,
  use: (path: string) => Promise<Result>,
): Promise<Result> {
  if (Buffer.byteLength(address) <= MAX_ADDRESS_BYTES) {
    return use(address);
  }

  // `TMPDIR` may be long too.
  const folder = mkdtempSync('/tmp/banana-');

  try {
    symlinkSync(dirname(address), join(folder, 'open'));

    return await use(join(folder, 'open', basename(address)));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Neither the listener nor a connection keeps the process alive. Resolves to the way to close them all. */
export async function listenAt(address: string, accept: (socket: Socket) => void): Promise<() => void> {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.unref().on('close', () => sockets.delete(socket)));
    accept(socket.on('error', () => socket.destroy()));
  }).unref();

  await withShortPath(address, (path) => once(server.listen(path), 'listening'));

  if (IS_WINDOWS) {
    keepToOwner(address);
  } else {
    chmodSync(address, 0o600);
  }

  return (): void => {
    server.close();
    removeAddress(address);

    for (const socket of sockets) {
      socket.end();
    }
  };
}

export function connectTo(address: string): Promise<Socket> {
  return withShortPath(address, async (path) => {
    const socket = connect(path);

    await once(socket, 'connect');

    return socket;
  });
}

/**
 * Starts this program again with one argument, in a session of its own, with its stderr appended to `logPath`.
 * `order` goes over a private channel, since it may hold keys. Resolves to the reply, and then lets go.
 */
export async function startDetached<Reply>(
  argument: string,
  order: object,
  { env, cwd }: Pick<Host, 'env' | 'cwd'>,
  logPath: string,
): Promise<Reply> {
  const log = openSync(logPath, 'a', 0o600);
  const child = startProgram(process.execPath, [...ownArguments(), argument], {
    cwd,
    env,
    detached: true,
    outlivesUs: true,
    stdio: ['ignore', 'ignore', log, 'ipc'],
  });

  closeSync(log);

  try {
    return await new Promise<Reply>((resolve, reject) => {
      child.on('message', (reply) => resolve(reply as Reply)).on('error', reject);
      child.on('close', (code, signal) => reject(new Error(`It ended with ${describeExit(code, signal)}.`)));
      child.once('spawn', () => child.send(order, () => {}));
    });
  } finally {
    if (child.connected) {
      child.disconnect();
    }

    child.unref();
  }
}

/** The other end of `startDetached`. Only the first reply counts. Undefined in a process that it did not start. */
export async function receiveOrder<Order, Reply>(): Promise<[Order, (reply: Reply) => void] | undefined> {
  if (!process.send) {
    return undefined;
  }

  const [order] = await once(process, 'message');
  let hasReplied = false;

  function reply(message: Reply): void {
    if (!hasReplied && process.connected) {
      process.send?.(message, undefined, undefined, () => {});
    }

    hasReplied = true;
  }

  return [order, reply];
}

/** Lets `endProcess` end this process in good order, on a system that has no signal for that. */
export function acceptEnding(birth: string): void {
  if (IS_WINDOWS) {
    hearStopRequests(birth);
  }
}

/** Asks a process to end, and kills it if it does not. Its watchdog then ends what it started. */
export async function endProcess(pid: number, birth: string): Promise<void> {
  // One that Ctrl+Z has suspended hears nothing until it is continued.
  for (const signals of [['SIGTERM', 'SIGCONT'], ['SIGKILL']]) {
    const deadline = Date.now() + STOP_GRACE_MS;

    for (const signal of isRunning(pid, birth) ? signals : []) {
      if (IS_WINDOWS && signal === 'SIGTERM') {
        requestStop(pid, birth);
      } else {
        tryOr(() => process.kill(pid, signal), false);
      }
    }

    while (isRunning(pid, birth) && Date.now() < deadline) {
      await sleep(POLL_MS);
    }
  }
}
