/** Stands in for the terminal during one call of a plugin: its output becomes text, and its prompts questions. */
import type { Readable } from 'node:stream';
import type { Ask } from '../../protocol/questions.ts';
import { plainText, tailOf } from '../../workspace/processes/plain-text.ts';

/** Output is gathered for this long, so that lines printed together are shown together. */
const GATHER_MS = 200;
const MAX_GATHERED_CHARACTERS = 100_000;
const SECRET_PROMPT = /key|token|secret|pass(word|phrase)/i;

export interface PluginConsole {
  show(text: string): void;
  ask: Ask;
}

interface PluginSide {
  /** What plugins see as `process.stdin`. */
  input: Readable;
  /** Runs the plugin's own listeners. */
  inside(work: () => void): void;
  /** The user has dismissed a prompt. */
  onDismissed(): void;
}

/** Its methods are called from outside the plugin's context, so that nothing of ours is taken for the plugin's. */
export class Dialogue {
  private gathered = '';
  private timer: NodeJS.Timeout | undefined;
  private isAsking = false;
  private isOver = false;
  /** A prompt echoes what was typed. */
  private readonly secrets: string[] = [];

  constructor(
    private readonly user: PluginConsole,
    private readonly plugin: PluginSide,
  ) {}

  print(text: string): void {
    this.gathered += text;

    if (this.gathered.length > 2 * MAX_GATHERED_CHARACTERS) {
      this.gathered = `…\n${tailOf(this.gathered, MAX_GATHERED_CHARACTERS)}`;
    }

    this.timer ??= setTimeout(() => this.deliver(), GATHER_MS).unref();
  }

  /** The call has ended. Returns what is not shown yet. */
  finish(): string {
    this.isOver = true;

    return this.take(this.gathered.length);
  }

  /** Ends the plugin's input, at which a prompt that is still open closes itself. */
  hangUp(): void {
    const { input, inside } = this.plugin;

    if (input.readableFlowing) {
      inside(() => input.emit('end'));
    }
  }

  private get isReading(): boolean {
    return !this.isOver && !this.isAsking && this.plugin.input.readableFlowing === true;
  }

  private take(length: number): string {
    const text = plainText(this.gathered.slice(0, length));

    this.gathered = this.gathered.slice(length);

    return this.secrets
      .reduce((rest, secret) => rest.replaceAll(secret, '****'), text)
      .replace(/^\n+/, '')
      .trimEnd();
  }

  /** An unfinished line waits for its end. If the plugin is reading, it is a prompt. */
  private deliver(): void {
    const lines = this.take(this.isOver ? this.gathered.length : this.gathered.lastIndexOf('\n') + 1);
    const prompt = this.isReading ? this.take(this.gathered.length) : '';

    this.timer = undefined;

    if (lines) {
      this.user.show(lines);
    }

    if (prompt) {
      // A front end draws its own question mark.
      void this.answer(prompt.replace(/^\? /, ''));
    }
  }

  private async answer(title: string): Promise<void> {
    const { input, inside, onDismissed } = this.plugin;
    const secret = SECRET_PROMPT.test(title);

    this.isAsking = true;

    const answer = await this.user.ask({ kind: 'text', title, secret });

    this.isAsking = false;

    if (answer === null) {
      return onDismissed();
    }

    if (secret && answer) {
      this.secrets.push(answer);
    }

    if (!this.isOver) {
      inside(() => input.push(`${answer}\n`));
    }
  }
}
