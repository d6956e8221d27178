import type { Say } from '../../../i18n/language.ts';

const MAX_OPEN_LINES = 10;
const MAX_OPEN_CHARACTERS = 1000;
/** The far end of the last private-use plane, which no font in use reaches. */
const FIRST_TOKEN = 0x10fffd;
const TOKENS = /[\u{10c000}-\u{10fffd}]/gu;

/** Long texts that each stand in a draft as one character, so that they move, delete and undo as one. */
export class Folds {
  private readonly folded = new Map<string, { text: string; lines: number }>();

  /** What to put in the draft for `text`: itself, unless it is long. */
  fold(text: string): string {
    const lines = text.trimEnd().split('\n').length;

    if (lines <= MAX_OPEN_LINES && text.length <= MAX_OPEN_CHARACTERS) {
      return text;
    }

    const token = String.fromCodePoint(FIRST_TOKEN - this.folded.size);

    this.folded.set(token, { text, lines });

    return token;
  }

  has(character: string): boolean {
    return this.folded.has(character);
  }

  unfold(text: string): string {
    return this.folded.size === 0
      ? text
      : text.replace(TOKENS, (token) => this.folded.get(token)?.text ?? token);
  }

  labelOf(character: string, say: Say): string | undefined {
    const fold = this.folded.get(character);

    if (!fold) {
      return undefined;
    }

    return fold.lines > 1
      ? say('[Pasted {0} lines]', fold.lines)
      : say('[Pasted {0} characters]', fold.text.length);
  }
}
