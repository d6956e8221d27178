/** Tells reasoning from the answer in text that a server has left think tags in. */

const OPEN = '<think>';
const CLOSE = '</think>';

/** A reply that opens with more blank space than this is not waited for. */
export const MAX_LEADING_SPACE = 256;

export type TextPiece =
  | { type: 'text' | 'reasoning'; text: string }
  /** All that came as text so far was reasoning. */
  | { type: 'correction' };

/** How much of the end may be a closing tag that is still arriving, or waiting for the character after it. */
function unsettledLength(text: string): number {
  const start = text.lastIndexOf('<');

  return start >= 0 && CLOSE.startsWith(text.slice(start)) ? text.length - start : 0;
}

/** Whether a closing tag with no opening one stands in code, or is being talked about. */
function isMentioned(before: string, next: string): boolean {
  const line = before.slice(before.lastIndexOf('\n') + 1);
  const fences = before.match(/^[ \t]*(```|~~~)/gm)?.length ?? 0;
  const isCode = fences % 2 === 1 || line.split('`').length % 2 === 0 || /^( {4}|\t)/.test(line);
  const isData = /^\s*([[{]|<tool_call>|<function=)/.test(before);

  return isCode || isData || before.includes(OPEN) || (/[ "'(]$/.test(line) && /[^\r\n]/.test(next));
}

/**
 * An opening tag counts only at the very start. Some chat templates put it in the prompt, so that only the
 * closing tag arrives: until then the text is `unsure`, and is passed on as what `expected` says.
 */
export class ThinkSplitter {
  reasoning = '';
  /** Whether the reply began inside its reasoning, with no opening tag. */
  beganInside = false;

  #state: 'start' | 'thinking' | 'unsure' | 'after tag' | 'answer' = 'start';
  #pending = '';
  #unsure = '';
  #lastThought = '';
  #hasSeparateReasoning = false;

  constructor(private expected: 'text' | 'reasoning') {}

  /** The server has sent reasoning in a field of its own, so the text is not reasoning. */
  noteSeparateReasoning(): void {
    this.#hasSeparateReasoning = true;
    this.expected = this.#unsure ? this.expected : 'text';
  }

  /** `isLast` lets go of everything that was held. */
  feed(text: string, isLast = false): TextPiece[] {
    const pieces: TextPiece[] = [];

    this.#pending += text;

    if (this.#state === 'start') {
      this.#readStart(isLast);
    }

    if (this.#state === 'thinking') {
      pieces.push(this.#readThinking(isLast));
    }

    if (this.#state === 'unsure') {
      pieces.push(...this.#readUnsure(isLast));
    }

    if (this.#state === 'after tag') {
      // The first line keeps its indentation.
      this.#pending = this.#pending.replace(/^\s*\n|^ (?=\S)/, '');
      this.#state = this.#pending.trim() || this.#pending.length > MAX_LEADING_SPACE ? 'answer' : 'after tag';
    }

    if (this.#state === 'answer') {
      pieces.push({ type: 'text', text: this.#take(this.#pending.length) });
    }

    return pieces.filter((piece) => piece.type === 'correction' || piece.text);
  }

  #take(length: number, skipped = 0): string {
    const taken = this.#pending.slice(0, length);

    this.#pending = this.#pending.slice(length + skipped);

    return taken;
  }

  #readStart(isLast: boolean): void {
    const opening = this.#pending.trimStart();

    if (opening.startsWith(OPEN)) {
      this.#pending = opening.slice(OPEN.length);
      this.#state = 'thinking';
    } else if (isLast || !OPEN.startsWith(opening) || this.#pending.length > MAX_LEADING_SPACE) {
      this.#state = 'unsure';
    }
  }

  #readThinking(isLast: boolean): TextPiece {
    // Reasoning often leaves code open, so here only a backtick just before the tag makes it a mention.
    let end = this.#pending.indexOf(CLOSE);

    while (end >= 0 && this.#followsLoneBacktick(end)) {
      end = this.#pending.indexOf(CLOSE, end + 1);
    }

    const held = isLast ? 0 : unsettledLength(this.#pending);
    const text = end >= 0 ? this.#take(end, CLOSE.length) : this.#take(this.#pending.length - held);

    this.reasoning += text;
    this.#lastThought = (this.#lastThought + text).slice(-2);
    this.#state = end >= 0 ? 'after tag' : 'thinking';

    return { type: 'reasoning', text };
  }

  #followsLoneBacktick(position: number): boolean {
    const before = this.#lastThought + this.#pending.slice(Math.max(0, position - 2), position);

    return /[\s(]`$/.test(before);
  }

  #readUnsure(isLast: boolean): TextPiece[] {
    const settled = this.#pending.length - (isLast ? 0 : unsettledLength(this.#pending));
    const end = this.#pending.slice(0, settled).indexOf(CLOSE);
    const text = this.#take(end >= 0 ? end : settled);
    const piece: TextPiece = { type: this.expected, text };

    this.#unsure += text;

    if (end < 0 && !isLast) {
      return [piece];
    }

    const before = this.#unsure;
    const isAnswer =
      end < 0 ||
      (this.#hasSeparateReasoning && before.trim() !== '') ||
      isMentioned(before, this.#pending.charAt(CLOSE.length));

    if (isAnswer) {
      this.#state = 'answer';

      return [this.expected === 'text' ? piece : { type: 'text', text: before }];
    }

    this.#take(0, CLOSE.length);
    this.#state = 'after tag';
    this.reasoning = before;
    this.beganInside = before.trim() !== '';

    return this.expected === 'text' ? [{ type: 'correction' }, { type: 'reasoning', text: before }] : [piece];
  }
}
