import { randomUUID } from 'node:crypto';
import { closeSync, constants, existsSync, openSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { runProgram } from '../../platform/programs.ts';
import { readPipe } from '../../platform/runtime.ts';
import type { Environment } from '../../protocol/host.ts';

const READ_BYTES = 64 * 1024;
const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK;
const OWN_DESCRIPTORS = '/proc/self/fd';

export interface Pipe {
  /** The descriptor to hand to a child, and then to close. */
  writer: number;
  reader: Readable;
  /** The one that `reader` reads and closes. */
  readerDescriptor: number;
}

/**
 * Real pipes for commands' output. What Node calls a pipe is a socket: on Linux `> /dev/stderr` fails on
 * one, and each read allocates, which under a flood piles up faster than it is collected.
 * Making a real pipe takes a process, so one is used again once all its writers have gone.
 */
export class PipePool {
  private readonly idle: number[] = [];
  /** Every reader is done with a chunk before the next read, so one buffer serves them all. */
  private readonly buffer = Buffer.allocUnsafe(READ_BYTES);
  private isAvailable = existsSync(OWN_DESCRIPTORS);

  constructor(private readonly env: Environment) {}

  /** `onData` must copy what it keeps. Resolves to undefined where the system offers no such pipe. */
  async open(onData: (chunk: Buffer) => void): Promise<Pipe | undefined> {
    const anchor = this.idle.pop() ?? (await this.create());

    if (anchor === undefined) {
      return undefined;
    }

    const path = `${OWN_DESCRIPTORS}/${anchor}`;
    const writer = openSync(path, constants.O_WRONLY);
    const readerDescriptor = openSync(path, READ_FLAGS);
    const reader = readPipe(readerDescriptor, onData, this.buffer);

    reader.once('close', () => {
      if (reader.readableEnded && this.isAvailable) {
        this.idle.push(anchor);
      } else {
        closeSync(anchor);
      }
    });

    return { writer, reader, readerDescriptor };
  }

  close(): void {
    this.isAvailable = false;

    for (const anchor of this.idle.splice(0)) {
      closeSync(anchor);
    }
  }

  /** A descriptor that keeps a nameless pipe in being. */
  private async create(): Promise<number | undefined> {
    if (!this.isAvailable) {
      return undefined;
    }

    const path = resolve('/', this.env.TMPDIR || '/tmp', `banana-${randomUUID()}`);

    try {
      // If this fails, so does the opening.
      await runProgram('mkfifo', ['-m', '600', path], { cwd: '/', env: { PATH: this.env.PATH } });

      const anchor = openSync(path, READ_FLAGS);

      rmSync(path);

      return anchor;
    } catch {
      this.isAvailable = false;

      return undefined;
    }
  }
}
