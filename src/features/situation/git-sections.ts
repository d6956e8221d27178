/** One look at git. A request waits only for what comes quickly, and the rest follows at a later step. */
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import { tellSection } from '../../agent/system-prompt.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { statusOf } from '../../platform/files.ts';
import { describeChanges, describeHead } from './git-facts.ts';

const HEAD = 'Git';
const CHANGES = 'Uncommitted files';

const MAX_WAIT_MS = 150;
/** About 10,000 files. The status of more is not waited for at all. */
const MAX_AWAITED_INDEX_BYTES = 1024 * 1024;
/** Such a status takes every core, so the request goes first. */
const LARGE_DELAY_MS = 200;
const MAX_LINK_BYTES = 4096;

/** In a linked worktree or a submodule, `.git` is a file that names the real folder. */
function indexBytes(top: string): number {
  const dotGit = join(top, '.git');
  const status = statusOf(dotGit);
  const isLink = status?.isFile() && status.size <= MAX_LINK_BYTES;
  const folder = isLink ? resolve(top, readFileSync(dotGit, 'utf8').replace('gitdir:', '').trim()) : dotGit;

  return Number(statusOf(join(folder, 'index'))?.size ?? 0);
}

export class GitSections {
  private readonly stopper = new AbortController();
  /** By heading, what git has answered and the model has yet to be told. */
  private readonly untold = new Map<string, string>();

  constructor(
    private readonly session: Pick<ChatContext, 'chat' | 'workspace'>,
    private readonly top: string,
  ) {}

  async look(): Promise<void> {
    const { workspace } = this.session;
    const { signal } = this.stopper;
    const isLarge = this.isLarge();
    const list = (): Promise<string> => describeChanges(workspace, signal, this.top);
    const changes = this.keep(
      CHANGES,
      isLarge ? sleep(LARGE_DELAY_MS, undefined, { signal }).then(list) : list(),
    );
    const head = this.keep(HEAD, describeHead(workspace, signal));
    let timer: NodeJS.Timeout | undefined;

    await Promise.race([
      Promise.all([head, isLarge || changes]),
      new Promise((done) => {
        timer = setTimeout(done, MAX_WAIT_MS);
      }),
    ]);
    clearTimeout(timer);
  }

  /** A section that is late stays as the model knows it. */
  take(): Record<string, string> {
    const { chat } = this.session;
    const sections = [HEAD, CHANGES].map((name) => [
      name,
      this.untold.get(name) ?? chat.situation[name] ?? '',
    ]);

    this.untold.clear();

    return Object.fromEntries(sections);
  }

  /** Reading `turn.keys` searches the tree for secrets, which a step with nothing to tell must not pay for. */
  tellLate(turn: Turn): void {
    for (const [heading, text] of this.untold) {
      tellSection(turn.chat, heading, concealKeys(text, turn.keys));
    }

    this.untold.clear();
  }

  stop(): void {
    this.stopper.abort();
  }

  /** Git may be missing, and the turn goes on without it. */
  private async keep(heading: string, answer: Promise<string>): Promise<void> {
    this.untold.set(heading, await answer.catch(() => ''));
  }

  private isLarge(): boolean {
    try {
      return indexBytes(this.top) > MAX_AWAITED_INDEX_BYTES;
    } catch {
      return false;
    }
  }
}
