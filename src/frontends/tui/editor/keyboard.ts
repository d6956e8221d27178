/** What a piece of terminal input stands for: a key, a character or a paste. */
import { decodePrintableKey, type KeyId, matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import { plainText } from '../../plain-text.ts';

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
/** How tmux, with extended keys on, passes on a line break or a tab inside a paste. */
const ENCODED_BREAKS = [
  ['\x1b[106;5u', '\n'],
  ['\x1b[109;5u', '\r'],
  ['\x1b[105;5u', '\t'],
] as const;

export function isKey(data: string, ...keys: KeyId[]): boolean {
  return keys.some((key) => matchesKey(data, key));
}

/** Ctrl+J is a line feed, which the key parser would also take for Enter. */
export function isNewLine(data: string): boolean {
  return ['\n', '\x1b\r', '\x1b[13;2~'].includes(data) || isKey(data, 'shift+enter', 'alt+enter', 'ctrl+j');
}

export function isEnter(data: string): boolean {
  return isKey(data, 'enter') && !isNewLine(data);
}

export function typedCharacter(data: string): string | undefined {
  if (data.startsWith('\x1b')) {
    return isKey(data, 'shift+space') ? ' ' : decodePrintableKey(data);
  }

  return /^\P{Cc}+$/u.test(data) ? data : undefined;
}

/** Text with one kind of line break and no control codes. Tabs stay. */
export function editableText(text: string): string {
  return plainText(text.replace(/\r\n?/g, '\n'));
}

export function asPaste(text: string): string {
  return PASTE_START + text + PASTE_END;
}

export function pastedText(data: string): string | undefined {
  if (!data.startsWith(PASTE_START)) {
    return undefined;
  }

  const text = data.slice(PASTE_START.length, -PASTE_END.length);

  return editableText(ENCODED_BREAKS.reduce((rest, [code, meant]) => rest.replaceAll(code, meant), text));
}
