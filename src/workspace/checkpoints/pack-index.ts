/** Reads the index of one of git's packs: version 2, with SHA-1 ids. */
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const SIGNATURE = 'ff744f6300000002';
const FAN_OUT_START = 8;
const IDS_START = FAN_OUT_START + 256 * 4;
const ID_BYTES = 20;

/** A negative `position` counts from the end. Throws if the file is too short. */
function readPart(path: string, position: number, length: number): Buffer {
  const descriptor = openSync(path, 'r');

  try {
    const { size } = fstatSync(descriptor);
    const start = position < 0 ? size + position : position;
    const part = start >= 0 && start + length <= size ? Buffer.allocUnsafe(length) : undefined;

    if (!part || readSync(descriptor, part, 0, length, start) !== length) {
      throw new Error(`${path} is cut short.`);
    }

    return part;
  } finally {
    closeSync(descriptor);
  }
}

export class PackIndex {
  readonly count: number;
  private readonly head: Buffer;
  private readonly ids: Buffer;

  /** `stem` is the path without `.idx` or `.pack`. Throws unless the two files are a pair. */
  constructor(stem: string) {
    const checksum = readPart(`${stem}.idx`, -2 * ID_BYTES, ID_BYTES);

    this.head = readPart(`${stem}.idx`, 0, IDS_START);

    if (
      this.head.toString('hex', 0, FAN_OUT_START) !== SIGNATURE ||
      !checksum.equals(readPart(`${stem}.pack`, -ID_BYTES, ID_BYTES))
    ) {
      throw new Error(`${stem}.idx is not the index of its pack.`);
    }

    this.count = this.countUpTo(0xff);
    this.ids = readPart(`${stem}.idx`, IDS_START, this.count * ID_BYTES);
  }

  has(id: string): boolean {
    const wanted = Number.parseInt(id.slice(0, 8), 16);
    const firstByte = wanted >>> 24;
    const end = Math.min(this.countUpTo(firstByte), this.count);
    let low = firstByte === 0 ? 0 : this.countUpTo(firstByte - 1);

    for (let high = end; low < high; ) {
      const middle = (low + high) >>> 1;

      if (this.startOf(middle) < wanted) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }

    for (; low < end && this.startOf(low) === wanted; low += 1) {
      if (this.idAt(low) === id) {
        return true;
      }
    }

    return false;
  }

  list(): string[] {
    return Array.from({ length: this.count }, (_, position) => this.idAt(position));
  }

  private countUpTo(firstByte: number): number {
    return this.head.readUInt32BE(FAN_OUT_START + firstByte * 4);
  }

  /** An id's first four bytes, which are much quicker to compare than all of it. */
  private startOf(position: number): number {
    return this.ids.readUInt32BE(position * ID_BYTES);
  }

  private idAt(position: number): string {
    return this.ids.toString('hex', position * ID_BYTES, (position + 1) * ID_BYTES);
  }
}
