/** `/diff` as text, for a front end with no screen for it. */
import type { ChatContext } from '../../engine/chat-context.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { MEGABYTE } from '../../workspace/checkpoints/limits.ts';
import { countOf, type FileDiff, shownLines } from './file-diffs.ts';
import { compare } from './target.ts';

const MAX_DIFF_CHARACTERS = MEGABYTE;
const MAX_LISTED = 40;

/** The secrets as they are now, also before the chat's first turn. */
export async function secretsOf({ configuration, secrets }: ChatContext): Promise<string[]> {
  return [...new Set([...(await knownKeys(configuration)), ...secrets.keys])];
}

/** A name with a line break in it must not pass for two. */
export function quoted(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}

function describeFile(file: FileDiff): string {
  const counts = file.isBinary ? 'binary' : `+${countOf(file, '+')} -${countOf(file, '-')}`;

  return `  ${quoted(file.path)} (${file.isProtected ? 'protected, not shown' : counts})`;
}

function diffOf({ header, hunks, isProtected }: FileDiff, keys: readonly string[]): string {
  return isProtected
    ? ''
    : header + hunks.map((hunk) => `${hunk.header}\n${shownLines(hunk.lines, keys).join('\n')}\n`).join('');
}

export async function plainDiff(session: ChatContext, target: string): Promise<CommandResult> {
  const { say } = session.configuration;
  const { title, files, gaps, close } = await compare(session, target);

  await close();

  if (files.length === 0) {
    return { text: [say('There are no changes to show.'), ...gaps].join('\n') };
  }

  const keys = await secretsOf(session);
  const whole = files.reduce(
    (diff, file) => (diff.length > MAX_DIFF_CHARACTERS ? diff : diff + diffOf(file, keys)),
    '',
  );
  const isCut = whole.length > MAX_DIFF_CHARACTERS;
  const lines = [
    `${title}:`,
    ...files.slice(0, MAX_LISTED).map(describeFile),
    ...(files.length > MAX_LISTED ? [`  … and ${files.length - MAX_LISTED} more`] : []),
    ...gaps,
    ...(isCut ? [say('The diff is too long to show whole.')] : []),
  ];

  return {
    text: lines.join('\n'),
    diff: isCut ? whole.slice(0, whole.lastIndexOf('\n', MAX_DIFF_CHARACTERS) + 1) : whole,
  };
}
