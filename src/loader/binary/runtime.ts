/** Stands in for `platform/runtime.ts`. */
import { closeSync } from 'node:fs';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import type * as node from '../../platform/runtime.ts';
import { unpack } from './unpack.ts';

declare const Bun: { file(descriptor: number): { stream(): ReadableStream } };

/** Bun's `Socket` and `tty.ReadStream` cannot read a descriptor that does not block. */
export function readDescriptor(descriptor: number): Readable {
  return Readable.fromWeb(Bun.file(descriptor).stream()).once('close', () => closeSync(descriptor));
}

export const ripgrepPath: typeof node.ripgrepPath = (): string => unpack('rg');

export const ownArguments: typeof node.ownArguments = (): string[] => [];

export const readPipe: typeof node.readPipe = (descriptor, onData): Readable =>
  readDescriptor(descriptor).on('data', onData);
