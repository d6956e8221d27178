/** `/init`: has a model summarise a bounded survey of the project into `BANANA.md`. Imported blocks always stay. */

import { basename, join } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import { withProgress } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { CommandContext } from '../../engine/command.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import { cutAt } from '../../platform/cut.ts';
import { tryOr } from '../../platform/fallback.ts';
import { hashOf } from '../../platform/files.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { textOf } from '../../protocol/messages.ts';
import { askOnce } from '../../providers/side-request.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';
import { listWorkspace } from '../../workspace/listing/listing.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { append, blocksIn, lineEndOf, withoutBlocks } from './blocks.ts';
import { type OwnFile, openOwnFile } from './own-file.ts';
import { OWN_FILE } from './places.ts';
import system from './summary.md';

const MARKED_SUMMARY =
  /^<!-- banana-code:summary sha256:(\w+) -->\r?\n(.*?)\r?\n<!-- \/banana-code:summary -->/gms;

const MAX_FILES = 12;
const MAX_FILE_CHARACTERS = 4000;
const MAX_NOTES_CHARACTERS = 40_000;
const FENCED = /^(`{3,})(?:markdown|md)?\n(.*)\n\1$/s;

/** The files that say most about a project come first. */
const KEY_FILE_NAMES = [
  /^readme(\.\w+)?$/i,
  /^(package\.json|pyproject\.toml|setup\.py|cargo\.toml|go\.mod|pom\.xml|build\.gradle(\.kts)?)$/i,
  /^(gemfile|composer\.json|mix\.exs|pubspec\.yaml|package\.swift|cmakelists\.txt|deno\.json|.*\.csproj)$/i,
  /^(contributing(\.\w+)?|makefile|justfile|requirements\.txt|dockerfile|(ci|tests?)\.ya?ml)$/i,
  /^(main|index|app|lib|cli|__main__)\.(py|[jt]sx?|go|rs|c|cpp|java|rb|php)$/i,
];

function excerptOf(workspace: Workspace, name: string): string[] {
  // The survey does without a file that is protected, huge or not text.
  const file = tryOr(() => readTextFile(join(workspace.root, name), workspace), undefined);

  return file?.text ? [`<file path="${name}">\n${file.text}`] : [];
}

/** `notes` are what the user has in `BANANA.md`. With a person to show the change to, the summary replaces them. */
async function surveyOf({ workspace, configuration }: ChatContext, notes: string): Promise<string> {
  const keys = await knownKeys(configuration);
  const names = listWorkspace(workspace);
  const rankOf = (name: string): number =>
    KEY_FILE_NAMES.findIndex((pattern) => pattern.test(basename(name)));
  const depthOf = (name: string): number => name.split('/').length;
  const start = (text: string, length: number): string => cutAt(concealKeys(text, keys), length);
  const excerpts = names
    .filter((name) => rankOf(name) >= 0)
    .sort((first, second) => depthOf(first) - depthOf(second) || rankOf(first) - rankOf(second))
    .slice(0, MAX_FILES)
    .flatMap((name) => excerptOf(workspace, name))
    .map((excerpt) => `${start(excerpt, MAX_FILE_CHARACTERS)}\n</file>`);
  const aboutNotes = configuration.options.interactive
    ? 'Your reply replaces these notes. Keep each of their rules word for word, even past the line limit.'
    : 'These notes stay above your reply. Do not repeat them.';

  return [
    `<files>\n${names.join('\n')}\n</files>`,
    ...excerpts,
    ...(notes ? [`${aboutNotes}\n<notes>\n${start(notes, MAX_NOTES_CHARACTERS)}\n</notes>`] : []),
  ].join('\n\n');
}

async function summariseProject(session: ChatContext, notes: string, signal: AbortSignal): Promise<string> {
  const reply = await askOnce(session.models.aside('init'), system, await surveyOf(session, notes), signal);
  const summary = textOf(reply).trim().replace(FENCED, '$2').trim();

  if (summary === '' || reply.stop !== 'end') {
    throw new BananaError(
      'rejected',
      'The model gave no whole summary, so BANANA.md was not written. Try again.',
    );
  }

  return summary;
}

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
