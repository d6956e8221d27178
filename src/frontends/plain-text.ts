const CONTROL_SEQUENCE = String.raw`(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]`;
/** Titles, links and the like. One that is never terminated must not swallow the text after it. */
const CONTROL_STRING = String.raw`\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)`;
const SHORT_ESCAPE = String.raw`\x1b[ -/]*[0-~]`;
const CONTROL_CHARACTER = String.raw`[\x00-\x08\x0b-\x1f\x7f-\x9f]`;

export const TAB = '    ';
const CONTROL_PICTURES = 0x2400;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const UNPRINTABLE = new RegExp(
  [CONTROL_SEQUENCE, CONTROL_STRING, SHORT_ESCAPE, CONTROL_CHARACTER].join('|'),
  'g',
);

/**
 * Untrusted text without escape sequences or control characters, newlines and tabs aside.
 * It is safe on each piece of a stream too: a sequence that is cut in two loses its escape character.
 */
export function plainText(text: string): string {
  return text.replace(UNPRINTABLE, '');
}

/** For a line that the user approves: whatever would be invisible or would reorder it is spelled out. */
export function revealLine(line: string): string {
  return line.replaceAll('\t', TAB).replace(INVISIBLE, (character) => {
    const code = character.codePointAt(0) ?? 0;

    return code < 0x20
      ? String.fromCodePoint(CONTROL_PICTURES + code)
      : `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
  });
}
