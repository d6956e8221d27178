import { plainText } from '../../plain-text.ts';

/** Lines that arrive closer together than this were pasted, and belong to one message. */
const PASTE_GAP_MS = 30;

/** The terminal drops whatever a line has beyond this. */
const MAX_LINE_BYTES = process.platform === 'linux' ? 4095 : 1023;

const CANCEL_KEYS = ['\x03', '\x04', '\x1b'];
const ERASE_KEYS = ['\x7f', '\b'];
const ERASE_ALL_KEY = '\x15';

/** Reads whole lines, and leaves their echo and editing to the terminal, which a screen reader follows best. */
export class LineInput {
  private text = '';
  private gap: NodeJS.Timeout | undefined;
  private isSecret = false;

  /** `onLine` gets `null` when a secret is cancelled. `onCut` gets the limit, in place of input that reached it. */
  constructor(
    private readonly onLine: (line: string | null) => void,
    private readonly onCut: (maxBytes: number) => void,
  ) {
    process.stdin.setEncoding('utf8').on('data', this.read).resume();
  }

  /** Echo can only be turned off together with the terminal's line editing. */
  hideTyping(isSecret: boolean): void {
    if (isSecret !== this.isSecret) {
      this.isSecret = isSecret;
      this.text = '';
      process.stdin.setRawMode(isSecret);
    }
  }

  close(): void {
    clearTimeout(this.gap);
    this.hideTyping(false);
    process.stdin.off('data', this.read).pause();
  }

  private readonly read = (data: string): void => {
    if (this.isSecret) {
      this.readSecret(data);

      return;
    }

    this.text += data.replaceAll('\r\n', '\n');
    clearTimeout(this.gap);

    if (this.text.endsWith('\\\n')) {
      this.text = `${this.text.slice(0, -2)}\n`;
    } else if (this.text.endsWith('\n')) {
      this.gap = setTimeout(() => this.deliver(), PASTE_GAP_MS);
    }
  };

  private readSecret(data: string): void {
    for (const character of data) {
      if (character === '\r' || character === '\n') {
        this.deliver();

        return;
      }

      if (CANCEL_KEYS.includes(character)) {
        this.onLine(null);

        return;
      }

      if (ERASE_KEYS.includes(character)) {
        this.text = [...this.text].slice(0, -1).join('');
      } else {
        this.text = character === ERASE_ALL_KEY ? '' : this.text + character;
      }
    }
  }

  private deliver(): void {
    const { text } = this;

    this.text = '';

    if (!this.isSecret && text.split('\n').some((line) => Buffer.byteLength(line) >= MAX_LINE_BYTES)) {
      this.onCut(MAX_LINE_BYTES);
    } else {
      this.onLine(plainText(text).trim());
    }
  }
}
