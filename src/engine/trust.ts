/** Whether what a folder defines, beyond its settings, may be used: commands, agents, language servers. */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Ask } from '../protocol/questions.ts';
import type { Configuration } from './configuration.ts';

export class FolderTrust {
  private answer: Promise<boolean> | undefined;

  constructor(private readonly configuration: Configuration) {}

  /** A project's settings load only once they are trusted, so they count. */
  get isGiven(): boolean {
    const { options, project } = this.configuration;

    return Boolean(options.trust || project) || existsSync(this.markPath);
  }

  /** Asks at most once a run, and a yes is kept for later runs. `details` says what needs it. */
  async request(ask: Ask, details: string): Promise<boolean> {
    if (this.isGiven || !this.configuration.options.interactive) {
      return this.isGiven;
    }

    this.answer ??= this.askUser(ask, details);

    return this.answer;
  }

  private async askUser(ask: Ask, details: string): Promise<boolean> {
    const { say, origin } = this.configuration;
    const trusted = await ask({ kind: 'confirm', title: say('Trust this folder?'), details });

    if (trusted) {
      mkdirSync(dirname(this.markPath), { recursive: true, mode: 0o700 });
      writeFileSync(this.markPath, `${origin}\n`, { mode: 0o600 });
    }

    return trusted === true;
  }

  private get markPath(): string {
    const { directories, origin } = this.configuration;

    return join(directories.config, 'trusted', createHash('sha256').update(origin).digest('hex'));
  }
}
