/** Reviews a target, part by part. A part that fails is reported as such, and what the others found is kept. */
import { mkdir } from 'node:fs/promises';
import { relative } from 'node:path';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import { withProgress } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { windowOf } from '../../engine/context-size.ts';
import { cutAt } from '../../platform/cut.ts';
import { repositoryTopOf } from '../../platform/paths.ts';
import { BananaError, type DocumentedCode, documentedFailure, failureOf } from '../../protocol/errors.ts';
import { type FailedPart, type Finding, type ReviewReport, SEVERITIES } from '../../protocol/findings.ts';
import { costSince } from '../../protocol/spending.ts';
import { type Comparison, type FileDiff, loadTargets } from '../changes/index.ts';
import { divide, numberedLines, type Part } from './parts.ts';
import { openReviewer, type Reviewer, type ReviewerPlan } from './reviewer.ts';

/** About a quarter of the window, at four characters a token, which leaves room to read. */
const CHARACTERS_PER_WINDOW_TOKEN = 1;
const PART_CHARACTERS = { least: 2000, most: 60_000 };
const MAX_PARTS = 200;
/** The purpose, and the list of files, each get this share of a part's size beside it. */
const BACKGROUND_SHARE = 0.125;
/** The next part would fail in the same way. */
const LASTING_FAILURES: DocumentedCode[] = ['config', 'auth', 'quota', 'budget', 'unavailable'];

type Outcome = Pick<ReviewReport, 'findings' | 'parts' | 'failed'>;

interface Job {
  session: ChatContext;
  comparison: Comparison;
  files: FileDiff[];
  focus: string;
  signal: AbortSignal;
}

function reasonToSkip(file: FileDiff): ReviewReport['skipped'][number]['reason'] | undefined {
  if (file.isProtected) {
    return 'protected';
  }

  return file.isBinary ? 'binary' : file.isIgnored ? 'ignored' : undefined;
}

function headingOf({ path, header }: FileDiff): string {
  const facts = header.match(/^(new file|deleted file|rename from|old mode|new mode).*/gm) ?? [];

  return [`=== ${JSON.stringify(path)}`, ...facts].join(', ');
}

function promptFor({ session, comparison, focus }: Job, parts: Part[], index: number, size: number): string {
  const { keys } = session.secrets;
  const brief = (text: string): string => {
    const hidden = concealKeys(text, keys);

    return hidden.length > size * BACKGROUND_SHARE ? `${cutAt(hidden, size * BACKGROUND_SHARE)}…` : hidden;
  };
  const paths = brief(comparison.files.map(({ path }) => JSON.stringify(path)).join(', '));

  return [
    parts.length > 1
      ? `Review part ${index + 1} of ${parts.length} of a change. Others review the rest. Files changed in all: ${paths}`
      : `Review this change. Files changed: ${paths}`,
    comparison.intents.length > 0 &&
      `Its purpose, from ${comparison.isOfChat ? "the user's messages" : "the commits' messages"}, latest first:\n${brief(comparison.intents.join('\n\n'))}`,
    focus && `The user wants you to look most at: ${concealKeys(focus, keys)}`,
    `The diff, with line numbers:\n${parts[index]?.text}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** A commit's files are read from a copy, since the working files may have moved on. */
async function placeOf({
  session: { configuration },
  comparison,
}: Job): Promise<Omit<ReviewerPlan, 'journal'>> {
  const { root, options } = configuration;
  const { files } = comparison;
  const written = await comparison.writeCopy?.();

  if (!written) {
    const top = repositoryTopOf(root);

    // A repository of dotfiles is no project.
    return { root, top: top && top !== options.host.home ? top : root, files };
  }

  const folder = relative(written.original, root);
  const moved = configuration.at({
    ...written,
    purpose: 'attempt',
    folder,
    gitDirectories: [],
    outer: options.worktree,
  });

  await mkdir(moved.root, { recursive: true });

  return { root: moved.root, top: written.copy, files, configuration: moved };
}

async function partsFor(job: Job, { chat }: Reviewer): Promise<{ parts: Part[]; size: number }> {
  const { shownLines } = await loadTargets();
  const { keys } = job.session.secrets;
  const fitting =
    (windowOf(chat.chat, chat.models) ?? Number.POSITIVE_INFINITY) * CHARACTERS_PER_WINDOW_TOKEN;
  const size = Math.max(PART_CHARACTERS.least, Math.min(PART_CHARACTERS.most, fitting));
  const parts = divide(
    job.files.map((file) => ({
      path: file.path,
      heading: headingOf(file),
      lines: numberedLines(file, (lines) => shownLines(lines, keys)),
    })),
    size,
  );

  if (parts.length > MAX_PARTS) {
    throw new BananaError(
      'too_large',
      job.session.configuration.say(
        'These changes make {0} parts, and the limit is {1}. Review fewer commits at once, or add generated files to .gitignore.',
        parts.length,
        MAX_PARTS,
      ),
    );
  }

  return { parts, size };
}

async function readParts(job: Job, plan: ReviewerPlan): Promise<Outcome> {
  const { session, signal } = job;
  const { say } = session.configuration;
  const open = (index: number): Promise<Reviewer> => openReviewer(session, plan, index + 1, signal);
  const first = await open(0);
  const { parts, size } = await partsFor(job, first).catch(async (error: unknown) => {
    await first.chat.close();

    throw error;
  });
  const findings: Finding[] = [];
  const failed: FailedPart[] = [];
  let lasting: Pick<FailedPart, 'code' | 'message'> | undefined;

  async function readPart(index: number): Promise<void> {
    const { chat, read } = index === 0 ? first : await open(index);

    findings.push(...(await read(promptFor(job, parts, index, size), signal).finally(() => chat.close())));
  }

  for (const [index, { paths }] of parts.entries()) {
    const label = say('Reviewing part {0} of {1}', index + 1, parts.length);
    const failure =
      lasting ??
      (await withProgress(session, label, () => readPart(index)).catch((error: unknown) =>
        signal.aborted
          ? { code: 'interrupted' as const, message: say('The review was stopped.') }
          : documentedFailure(failureOf(error)),
      ));

    if (failure) {
      failed.push({ part: index + 1, paths, ...failure });
      lasting =
        failure.code === 'interrupted' || LASTING_FAILURES.includes(failure.code) ? failure : undefined;
    }
  }

  return { findings, failed, parts: parts.length };
}

async function read(job: Job): Promise<Outcome> {
  const { session, signal } = job;
  const turn = session.newTurn('/review', signal);

  try {
    // A child takes its secrets from its parent's turn. As in mid-turn, the conversation is left as it is.
    await session.prepareTurn(turn, true);

    return await readParts(job, { ...(await placeOf(job)), journal: turn.journal });
  } finally {
    await turn.journal.close();
    await session.chat.file.flush();
  }
}

/** The worst first, and each once, though two parts may have found it. */
function inOrder(findings: Finding[]): Finding[] {
  const sorted = findings.toSorted(
    (one, other) =>
      SEVERITIES.indexOf(one.severity) - SEVERITIES.indexOf(other.severity) ||
      one.path.localeCompare(other.path, 'en') ||
      one.line - other.line,
  );

  return [
    ...new Map(
      sorted.map((each) => [JSON.stringify([each.severity, each.path, each.line, each.title]), each]),
    ).values(),
  ];
}

export async function review(
  session: ChatContext,
  { target, focus = '' }: { target: string; focus?: string },
  signal: AbortSignal,
): Promise<ReviewReport> {
  const spentBefore = session.chat.spending;
  const comparison = await (await loadTargets()).compare(session, target);
  const { title, gaps } = comparison;
  const files = comparison.files.filter((file) => !reasonToSkip(file));
  const skipped = comparison.files.flatMap((file) => {
    const reason = reasonToSkip(file);

    return reason ? { path: file.path, reason } : [];
  });

  try {
    const { findings, parts, failed }: Outcome =
      files.length > 0
        ? await read({ session, comparison, files, focus, signal })
        : { findings: [], parts: 0, failed: [] };
    const whenWhole = findings.length > 0 ? 'findings' : parts > 0 ? 'clean' : 'empty';

    return {
      target: title,
      outcome: failed.length + gaps.length > 0 ? 'incomplete' : whenWhole,
      findings: inOrder(findings),
      parts,
      failed,
      skipped,
      gaps,
      cost: costSince(spentBefore, session.chat.spending).cost,
    };
  } finally {
    await comparison.close();
  }
}
