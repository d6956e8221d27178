/** The latest bytes of a stream, in one buffer that is never reallocated. */
export class ByteTail {
  private readonly buffer: Buffer;
  private length = 0;
  /** Whether earlier bytes were pushed out since the last `take`. */
  hasDropped = false;

  constructor(capacity: number) {
    this.buffer = Buffer.allocUnsafe(capacity);
  }

  add(chunk: Buffer): void {
    const incoming = Math.min(chunk.length, this.buffer.length);
    const kept = Math.min(this.length, this.buffer.length - incoming);

    this.hasDropped ||= kept < this.length || incoming < chunk.length;
    this.buffer.copyWithin(0, this.length - kept, this.length);
    chunk.copy(this.buffer, kept, chunk.length - incoming);
    this.length = kept + incoming;
  }

  /** Empties the tail. The bytes are valid until the next `add`. */
  take(): Buffer {
    const bytes = this.buffer.subarray(0, this.length);

    this.length = 0;
    this.hasDropped = false;

    return bytes;
  }
}
