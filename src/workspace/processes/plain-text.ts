// biome-ignore-all lint/suspicious/noControlCharactersInRegex: matching them is this file's job.
import { cutAt } from '../../platform/cut.ts';

/** Moving to the first column, which progress bars use in place of a carriage return. */
const TO_LINE_START = /\x1b\[[01]?G/g;
const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^X][^\x07\x1b\n]*\x07?|[ -/]*[0-~])/g;
const CONTROL_CHARACTER = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;

/** Leaves text, tabs, newlines and carriage returns. */
export function withoutControlCodes(text: string): string {
  return text.replace(TO_LINE_START, '\r').replace(ESCAPE_SEQUENCE, '').replace(CONTROL_CHARACTER, '');
}

/** Output as it would be left on a screen: of a line that was redrawn, only the last version. */
export function plainText(output: string): string {
  return withoutControlCodes(output)
    .split('\n')
    .map((line) => line.split('\r').findLast((version) => version !== '') ?? '')
    .join('\n');
}

/** At most `length` characters from the start, in whole lines unless that would lose most of them. */
export function headOf(text: string, length: number): string {
  if (text.length <= length) {
    return text;
  }

  const lineEnd = text.lastIndexOf('\n', length);

  return cutAt(text, lineEnd > length / 2 ? lineEnd : length);
}

/** The same from the end. */
export function tailOf(text: string, length: number): string {
  if (text.length <= length) {
    return text;
  }

  const tail = text.slice(-length);
  const lineStart = tail.indexOf('\n') + 1;

  return tail.slice(lineStart < length / 2 ? lineStart : 0).replace(/^[\udc00-\udfff]/, '');
}
