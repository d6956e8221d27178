/** Has git hash small files on another core while the survey goes on. It opens them much more quickly than Node. */
import { Queue } from '../../platform/queue.ts';
import type { Lender } from './borrowing.ts';
import type { Store } from './store.ts';
import type { Found } from './survey.ts';

const FILES_AT_ONCE = 10_000;

/** Node's SHA-1 is the quicker one, which tells from about this size on. */
const MAX_BYTES = 16 * 1024;

export class Hasher {
  private readonly queue = new Queue();
  private waiting: Found[] = [];
  private isStopped = false;

  constructor(
    private readonly store: Store,
    private readonly lender: Lender,
  ) {}

  /** Git would follow a link, and takes one name a line. */
  add(file: Found): void {
    if (!file.isLink && file.size <= MAX_BYTES && !/[\r\n]/.test(file.name)) {
      this.waiting.push(file);
    }

    if (this.waiting.length === FILES_AT_ONCE) {
      this.flush();
    }
  }

  /** With no pack to borrow from, each file has to be read anyway. */
  flush(): void {
    const files = this.waiting;

    this.waiting = [];

    if (files.length > 0 && this.lender.hasPacks) {
      const hashing = this.queue.add(() => this.hash(files));

      for (const file of files) {
        file.hashing = hashing;
      }
    }
  }

  stop(): void {
    this.isStopped = true;
  }

  /** Git gives up at a file that has gone or cannot be read. Those that it left without a blob are read by us. */
  private async hash(files: readonly Found[]): Promise<void> {
    const { store } = this;
    const input = Buffer.from(files.map(({ name }) => `${name}\n`).join(''), 'latin1');
    const output = this.isStopped
      ? ''
      : await store
          .gitText(['hash-object', '--no-filters', '--stdin-paths'], { input, from: store.root })
          .catch(() => '');
    const blobs = output.split('\n');

    for (const [position, file] of files.entries()) {
      file.blob = blobs[position] || undefined;
      file.hashing = undefined;
    }
  }
}
