/** `/init`: writes a summary of the project into `BANANA.md`. Imported blocks always stay. */

import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { withProgress } from '../../agent/turn.ts';
import type { CommandContext } from '../../engine/command.ts';
import { hashOf } from '../../platform/files.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { append, blocksIn, lineEndOf, withoutBlocks } from './blocks.ts';
import { type OwnFile, openOwnFile } from './own-file.ts';
import { OWN_FILE } from './places.ts';
import { summariseProject } from './summary.ts';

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

function usersTextIn(text: string): string {
  return withoutMarkedSummaries(withoutBlocks(text, blocksIn(text))).trim();
}

function replacingUsersText(text: string, summary: string): string {
  const blocks = blocksIn(text).map(({ start, end }) => text.slice(start, end));

  return `${[summary, ...blocks].join('\n\n')}\n`.replace(/\r?\n/g, lineEndOf(text));
}

/** For a run with nobody to show a diff to. */
function besideUsersText(text: string, summary: string): string {
  return append(
    withoutMarkedSummaries(text),
    `<!-- banana-code:summary sha256:${hashOfSummary(summary)} -->\n${summary}\n<!-- /banana-code:summary -->`,
  );
}

function explained<Result>({ say }: CommandContext, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new BananaError('storage', say('BANANA.md was left as it is: {0}.', messageOf(error)));
  }
}

/** Under a checkpoint, like a turn's edits. */
async function writeUndoably(context: CommandContext, own: OwnFile, text: string): Promise<void> {
  const { journal } = context.session.newTurn('/init', context.signal);

  try {
    await journal.beforeCall(
      {
        effects: [{ kind: 'write', path: own.realPath }],
        preview: { subject: OWN_FILE },
        run: async () => ({ text }),
      },
      { mayChangeFiles: true, confinement: 'none' },
    );
    explained(context, () => own.write(text));
  } finally {
    await journal.close();
  }
}

/** `markdown` is the summary. The chat is given the new file at its next turn, like any change to it. */
export async function initialise(context: CommandContext): Promise<CommandResult> {
  const { session, configuration, ask, say, signal } = context;
  const open = (): OwnFile => explained(context, () => openOwnFile(session.workspace));
  const notes = usersTextIn(open().text);
  const summary = await withProgress(context, say('Summarising the project'), () =>
    summariseProject(session, notes, signal),
  ).catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)));

  if (summary === undefined) {
    return { text: say('BANANA.md was left as it is.') };
  }

  // Opened again, since the user may have saved it while the model wrote.
  const own = open();
  const hasUsersText = usersTextIn(own.text) !== '';
  const isBeside = hasUsersText && !configuration.options.interactive;
  const text = isBeside ? besideUsersText(own.text, summary) : replacingUsersText(own.text, summary);

  if (hasUsersText && !isBeside && text !== own.text) {
    const [before, after] = [own.text, text].map((version) => version.replaceAll('\r\n', '\n'));
    const details = createTwoFilesPatch(OWN_FILE, OWN_FILE, before ?? '', after ?? '', undefined, undefined, {
      headerOptions: FILE_HEADERS_ONLY,
    });

    if (!(await ask({ kind: 'confirm', title: say('Change BANANA.md like this?'), details }))) {
      return { text: say('BANANA.md was left as it is.') };
    }
  }

  await writeUndoably(context, own, text);

  return { markdown: summary, text: say('Wrote BANANA.md. This chat has it from your next message on.') };
}
