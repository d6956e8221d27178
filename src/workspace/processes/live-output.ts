import { StringDecoder } from 'node:string_decoder';
import { ByteTail } from './byte-tail.ts';
import { withoutControlCodes } from './plain-text.ts';

const INTERVAL_MS = 100;
const BYTES_PER_UPDATE = 8 * 1024;

/** Passes output on for a person to watch, skipping ahead when it comes faster than anybody reads. */
export class LiveOutput {
  private readonly pending = new ByteTail(BYTES_PER_UPDATE);
  private readonly decoder = new StringDecoder();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onOutput: (text: string) => void) {}

  add(chunk: Buffer): void {
    this.pending.add(chunk);
    this.timer ??= setTimeout(() => this.flush(), INTERVAL_MS);
  }

  flush(): void {
    const gap = this.pending.hasDropped ? '\n…\n' : '';
    const text = withoutControlCodes(this.decoder.write(this.pending.take())).replace(/\r+\n?/g, '\n');

    clearTimeout(this.timer);
    this.timer = undefined;

    if (text) {
      this.onOutput(gap + text);
    }
  }
}
