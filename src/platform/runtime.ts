/** What Node and the standalone binary do differently. The binary is built with `loader/binary/runtime.ts` in its place. */
import { createRequire } from 'node:module';
import { type ConnectOpts, Socket, type SocketConstructorOpts } from 'node:net';
import type { Readable } from 'node:stream';
import type * as ripgrep from '@vscode/ripgrep';

/** The package is an ES module, and the first of those takes a tenth of a start to load. */
export function ripgrepPath(): string {
  return (createRequire(import.meta.url)('@vscode/ripgrep') as typeof ripgrep).rgPath;
}

/**
 * What follows `process.execPath` to start this program again, as a process that mostly waits. Without the optimising
 * compiler and with a tight heap it takes a tenth less memory, and no more CPU for a turn.
 */
export function ownArguments(): string[] {
  return ['--optimize-for-size', '--no-opt', ...process.argv.slice(1, 2)];
}

/** Reads a pipe, and closes `descriptor` when done. A chunk may lie in `buffer`, so `onData` copies what it keeps. */
export function readPipe(descriptor: number, onData: (chunk: Buffer) => void, buffer: Buffer): Readable {
  const options: SocketConstructorOpts & ConnectOpts = {
    fd: descriptor,
    writable: false,
    onread: {
      buffer,
      callback: (length): boolean => {
        onData(buffer.subarray(0, length));

        return true;
      },
    },
  };

  return new Socket(options).resume();
}
