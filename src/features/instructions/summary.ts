/** Has a model describe the project, from a bounded survey of it. */

import { basename, join } from 'node:path';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import { cutAt } from '../../platform/cut.ts';
import { tryOr } from '../../platform/fallback.ts';
import { BananaError } from '../../protocol/errors.ts';
import { textOf } from '../../protocol/messages.ts';
import { askOnce } from '../../providers/side-request.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';
import { listWorkspace } from '../../workspace/listing/listing.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import system from './summary.md';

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

export async function summariseProject(
  session: ChatContext,
  notes: string,
  signal: AbortSignal,
): Promise<string> {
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
