/** Has a model describe the project, from a bounded survey of it. */

import { basename, join } from 'node:path';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import { cutAt } from '../../platform/cut.ts';
import { tryOr } from '../../platform/fallback.ts';
import { BananaError } from '../../protocol/errors.ts';
import { textOf } from '../../protocol/messages.ts';
import type { Provider } from '../../providers/provider.ts';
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

export interface SummaryRequest {
  workspace: Workspace;
  provider: Provider;
  keys: readonly string[];
  /** What the user has in `BANANA.md`, and whether the summary takes its place. */
  notes: { text: string; areReplaced: boolean };
  signal: AbortSignal;
}

function excerptOf(workspace: Workspace, name: string): string[] {
  // The survey does without a file that is protected, huge or not text.
  const file = tryOr(() => readTextFile(join(workspace.root, name), workspace), undefined);

  return file?.text ? [`<file path="${name}">\n${file.text}`] : [];
}

function surveyOf({ workspace, keys, notes }: SummaryRequest): string {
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
  const aboutNotes = notes.areReplaced
    ? 'Your reply replaces these notes. Keep each of their rules word for word, even past the line limit.'
    : 'These notes stay above your reply. Do not repeat them.';

  return [
    `<files>\n${names.join('\n')}\n</files>`,
    ...excerpts,
    ...(notes.text ? [`${aboutNotes}\n<notes>\n${start(notes.text, MAX_NOTES_CHARACTERS)}\n</notes>`] : []),
  ].join('\n\n');
}

export async function summariseProject(request: SummaryRequest): Promise<string> {
  const reply = await askOnce(request.provider, system, surveyOf(request), request.signal);
  const summary = textOf(reply).trim().replace(FENCED, '$2').trim();

  if (summary === '' || reply.stop !== 'end') {
    throw new BananaError(
      'rejected',
      'The model gave no whole summary, so BANANA.md was not written. Try again.',
    );
  }

  return summary;
}
