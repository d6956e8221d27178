/** Ends a line that is shown only in part. */
export const LINE_CUT = '…[line cut]';

/** At most `length` UTF-16 units from the start, and never half of a character. */
export function cutAt(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}
