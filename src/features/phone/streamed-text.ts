/** A reply on its way to the phone. A secret may come in several pieces, so what could be the start of one waits. */
import { concealKeys } from '../../agent/secrets/concealment.ts';

/** Past this, finished lines are no longer looked at again. It is more than any private key. */
const WINDOW_CHARACTERS = 16_000;
const WORD_CHARACTER = /[!-~]/;

/** Where the text's unfinished word begins, or the start of a known secret that is more than one word. */
function safeLength(text: string, keys: readonly string[]): number {
  let length = text.length;

  while (length > 0 && WORD_CHARACTER.test(text.charAt(length - 1))) {
    length -= 1;
  }

  for (const secret of keys
    .map((key) => key.slice(key.indexOf('=') + 1))
    .filter((key) => /[^!-~]/.test(key))) {
    let start = text.indexOf(secret.charAt(0), Math.max(0, length - secret.length + 1));

    while (start !== -1 && start < length && !secret.startsWith(text.slice(start, length))) {
      start = text.indexOf(secret.charAt(0), start + 1);
    }

    length = start === -1 ? length : Math.min(start, length);
  }

  return length;
}

export class StreamedText {
  private text = '';
  /** What has been taken of `text`, with its secrets hidden. */
  private taken = '';
  private hasNews = false;

  add(piece: string): void {
    this.text += piece;
    this.hasNews = true;
  }

  /** What can be shown now, and has not been. */
  take(keys: readonly string[]): string {
    if (!this.hasNews) {
      return '';
    }

    const length = safeLength(this.text, keys);
    const hidden = concealKeys(this.text.slice(0, length), keys);

    this.hasNews = false;

    if (!hidden.startsWith(this.taken)) {
      return '';
    }

    const news = hidden.slice(this.taken.length);

    this.taken = hidden;

    if (length > WINDOW_CHARACTERS * 2) {
      this.text = this.text.slice(this.text.lastIndexOf('\n', length - WINDOW_CHARACTERS) + 1);
      this.taken = concealKeys(this.text.slice(0, safeLength(this.text, keys)), keys);
    }

    return news;
  }
}
