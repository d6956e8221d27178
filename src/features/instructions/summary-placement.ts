/** Where a new summary goes in `BANANA.md`. Imported blocks always stay. */
import { hashOf } from '../../platform/files.ts';
import { append, blocksIn, lineEndOf, withoutBlocks } from './blocks.ts';

const MARKED_SUMMARY =
  /^<!-- banana-code:summary sha256:(\w+) -->\r?\n(.*?)\r?\n<!-- \/banana-code:summary -->/gms;

function hashOfSummary(summary: string): string {
  return hashOf(Buffer.from(summary.replaceAll('\r\n', '\n')));
}

/** A marked summary that nobody has edited is not the user's text. */
function withoutMarkedSummaries(text: string): string {
  const unedited = [...text.matchAll(MARKED_SUMMARY)]
    .filter(([, hash, summary = '']) => hash === hashOfSummary(summary))
    .map((match) => ({ start: match.index, end: match.index + match[0].length }));

  return withoutBlocks(text, unedited);
}

export function usersTextIn(text: string): string {
  return withoutMarkedSummaries(withoutBlocks(text, blocksIn(text))).trim();
}

export function replacingUsersText(text: string, summary: string): string {
  const blocks = blocksIn(text).map(({ start, end }) => text.slice(start, end));

  return `${[summary, ...blocks].join('\n\n')}\n`.replace(/\r?\n/g, lineEndOf(text));
}

/** For a run with nobody to show a diff to. */
export function besideUsersText(text: string, summary: string): string {
  return append(
    withoutMarkedSummaries(text),
    `<!-- banana-code:summary sha256:${hashOfSummary(summary)} -->\n${summary}\n<!-- /banana-code:summary -->`,
  );
}
