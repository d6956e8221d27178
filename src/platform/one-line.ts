import { stripVTControlCharacters } from 'node:util';

export const MAX_LINE_LENGTH = 300;

/** Another program's complaint, fit to be quoted inside a message of ours. */
export function oneLine(output: string): string {
  return stripVTControlCharacters(output)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, MAX_LINE_LENGTH);
}
