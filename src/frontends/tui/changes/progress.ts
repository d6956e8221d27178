/** Where the user is among the hunks, and what they have decided about each. */
import type { ChangedFile, Hunk, OpenedChanges } from '../../../protocol/changes.ts';
import type { Client } from '../../../protocol/client/client.ts';
import { codeBlock } from '../../../protocol/code-block.ts';

const MAX_QUOTED_LINES = 60;

export interface Item extends Hunk {
  file: number;
  index: number;
  verdict?: 'kept' | 'reverted';
  comment?: string;
}

export class Progress {
  file = 0;
  hunk = 0;

  /** By file, once it has been looked at. */
  private readonly loaded: (Item[] | undefined)[] = [];
  /** Oldest first. */
  private reverts: Item[] = [];

  /** `kept` holds the keys of the hunks that were kept, and outlasts this screen. */
  constructor(
    private readonly client: Client,
    readonly changes: OpenedChanges,
    private readonly kept: Set<string>,
  ) {}

  get items(): Item[] {
    return this.loaded[this.file] ?? [];
  }

  get current(): Item | undefined {
    return this.items[this.hunk];
  }

  get total(): number {
    return this.hunksIn(this.changes.files);
  }

  /** Counted from 1, over all files. */
  get position(): number {
    return this.hunksIn(this.changes.files.slice(0, this.file)) + this.hunk + 1;
  }

  get tally(): { kept: number; reverted: number; comments: number } {
    const all = this.all;

    return {
      kept: all.filter(({ verdict }) => verdict === 'kept').length,
      reverted: this.reverts.length,
      comments: all.filter(({ comment }) => comment).length,
    };
  }

  /** All the comments as one message. Undefined when there is none. */
  get message(): string | undefined {
    const parts = this.all
      .filter(({ comment }) => comment)
      .map(({ file, line, remark, verdict, diff, comment }) => {
        const lines = diff.split(/\r?\n/).slice(0, -1);
        const quote = [
          ...lines.slice(0, MAX_QUOTED_LINES),
          ...(lines.length > MAX_QUOTED_LINES ? ['…'] : []),
        ];
        const remarks = [remark, verdict === 'reverted' && 'I reverted this'].filter(Boolean).join('; ');

        return [
          `${this.changes.files[file]?.path}${line ? `:${line}` : ''}${remarks && ` (${remarks})`}`,
          ...(diff ? [codeBlock(quote.join('\n'), 'diff')] : []),
          comment,
        ].join('\n');
      });

    return parts.length > 0
      ? ['My comments on the changes, each under its hunk:', ...parts].join('\n\n')
      : undefined;
  }

  isDecided(file: number): boolean {
    return this.loaded[file]?.every(({ verdict, comment }) => verdict || comment) ?? false;
  }

  /** Resolves to false where there is no such file. A negative `hunk` counts from the end. */
  async goTo(file: number, hunk = 0): Promise<boolean> {
    const { id, files } = this.changes;

    if (!files[file]) {
      return false;
    }

    this.loaded[file] ??= (await this.client.request('changes.hunks', { id, file })).map((each, index) => ({
      ...each,
      file,
      index,
      verdict: this.kept.has(each.key) ? 'kept' : undefined,
    }));
    this.file = file;
    this.hunk = hunk < 0 ? this.items.length + hunk : hunk;

    return true;
  }

  step(by: 1 | -1): Promise<boolean> {
    return this.items[this.hunk + by]
      ? this.goTo(this.file, this.hunk + by)
      : this.goTo(this.file + by, Math.min(by, 0));
  }

  async keep(item: Item): Promise<void> {
    await this.clear(item);
    item.verdict = 'kept';
    this.kept.add(item.key);
  }

  async revert(item: Item): Promise<void> {
    if (item.verdict !== 'reverted') {
      await this.client.request('changes.revert', { id: this.changes.id, file: item.file, hunk: item.index });
      item.verdict = 'reverted';
      this.kept.delete(item.key);
      this.reverts.push(item);
    }
  }

  /** Puts back the hunk in view if it is reverted, or else the latest that was. Resolves to false when none is. */
  async undo(): Promise<boolean> {
    const item = this.current?.verdict === 'reverted' ? this.current : this.reverts.at(-1);

    if (item) {
      await this.goTo(item.file, item.index);
      await this.clear(item);
    }

    return item !== undefined;
  }

  private get all(): Item[] {
    return this.loaded.flatMap((items) => items ?? []);
  }

  private hunksIn(files: readonly ChangedFile[]): number {
    return files.reduce((sum, { hunkCount }) => sum + hunkCount, 0);
  }

  private async clear(item: Item): Promise<void> {
    if (item.verdict === 'reverted') {
      await this.client.request('changes.putBack', {
        id: this.changes.id,
        file: item.file,
        hunk: item.index,
      });
      this.reverts = this.reverts.filter((other) => other !== item);
    }

    item.verdict = undefined;
  }
}
