/** A turn that is done by attempts: run them, apply the best, and say what happened. */

import { join } from 'node:path';
import { record, type Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { isWithin } from '../../platform/paths.ts';
import { type AttemptsReport, type AttemptsRequest, requireValidAttempts } from '../../protocol/attempts.ts';
import { BananaError, failureOf, messageOf } from '../../protocol/errors.ts';
import type { TurnResult } from '../../protocol/events.ts';
import { checkPlanOf, loadCheck } from '../check/index.ts';
import { reportLateErrors } from '../diagnostics/index.ts';
import { loadCritic } from '../review/index.ts';
import { type Application, applyWinner } from './applying.ts';
import { type Attempt, type Contest, runAttempt, setUpAttempts } from './attempt.ts';
import { findWinner } from './judging.ts';
import { clearLeftovers, keepWorktree, markSettled, patchesDirectory } from './leftovers.ts';
import { code, describeAttempts, listOf } from './table.ts';
import { applyCommand, discardWorktree, warningsAbout } from './worktrees.ts';

/** The user's files may hold later edits, and lack what the attempt installed, so the check runs on them too. */
async function apply({ session, turn, check, patches }: Contest, winner: Attempt): Promise<Application> {
  const { say } = session.configuration;
  const application = await applyWinner(turn, winner);

  if (application.outcome !== 'applied') {
    return application;
  }

  markSettled(patches);
  await reportLateErrors(session, turn);

  const { runCheck } = await loadCheck();
  const fails = check && (await runCheck(turn, check)).isError && !turn.signal.aborted;
  const { worktree, work, report } = winner;
  const strays = work.files.some(({ path }) => !isWithin(turn.workspace.root, join(worktree.original, path)));
  const sentences = [
    application.text,
    fails && say('The check passed in its worktree, but fails on your files. It may need an install there.'),
    strays &&
      report.patch &&
      say(
        'Undo does not cover what it changed outside the workspace. To take all of it back: {0}',
        code(`${applyCommand(worktree, report.patch)} --reverse`),
      ),
  ];

  return { ...application, text: sentences.filter(Boolean).join(' ') };
}

/** In Markdown. */
function describeSavedWork(
  { session, patches }: Contest,
  attempts: Attempt[],
  shown: Attempt | undefined,
): string[] {
  const { say } = session.configuration;
  const kept = attempts
    .filter(({ ignored }) => ignored.length > 0)
    .map(({ number, ignored, worktree }) =>
      say(
        'Attempt {0} also wrote ignored or protected files that no patch holds, which stay in {1}: {2}.',
        number,
        code(worktree.copy),
        listOf(ignored),
      ),
    );
  const command = shown?.report.patch && applyCommand(shown.worktree, shown.report.patch);

  return [
    ...kept,
    ...(attempts.some(({ report }) => report.patch) ? [say('The patches are in {0}.', code(patches))] : []),
    ...(command ? [say('To apply attempt {0} yourself: {1}', shown.number, code(command))] : []),
  ];
}

/** With no winner, a failure counts when it is the cap's, or every attempt's. */
function resultWithoutWinner(
  { check }: Contest,
  attempts: Attempt[],
  text: string,
  where: string,
): TurnResult {
  const failures = attempts.flatMap(({ result }) => (result.outcome === 'failed' ? result.failure : []));
  const failure =
    failures.find((each) => each.code === 'budget') ?? (failures.length === attempts.length && failures[0]);

  return failure
    ? { outcome: 'failed', failure: { ...failure, message: `${failure.message} ${where}`.trim() } }
    : { outcome: 'done', text, failedCheck: check?.command };
}

async function conclude(contest: Contest, attempts: Attempt[]): Promise<TurnResult> {
  const { session, turn, check } = contest;
  const { signal, emit, origin } = turn;
  const { say } = session.configuration;
  const best = signal.aborted ? undefined : await findWinner(contest, attempts);
  const { verdictMarkdown, verdictText } = await loadCritic();
  // Null when nobody answers. Neither YOLO nor a rule speaks for the user here.
  const consent =
    best?.verdict?.ok !== false ||
    (await turn.ask({
      kind: 'confirm',
      isAboutWork: true,
      title: say('The critic rejects even the best attempt. Apply attempt {0} all the same?', best.number),
      details: verdictText(best.verdict, say),
    }));
  // They are left out when an attempt that the critic passed has won.
  const objections = (best?.verdict?.ok ? [] : attempts).flatMap(({ number, verdict }) =>
    verdict?.ok === false ? `${say('Attempt {0}', number)}: ${verdictMarkdown(verdict, say)}` : [],
  );
  const winner = consent ? best : undefined;
  const application = winner && !signal.aborted ? await apply(contest, winner) : undefined;
  const applied = application?.outcome === 'applied';
  const report: AttemptsReport = {
    winner: winner?.number ?? null,
    applied,
    check: check?.command ?? null,
    attempts: attempts.map((attempt) => attempt.report),
  };
  const verdict =
    application?.text ??
    (consent
      ? say('No attempt won, so nothing was applied.')
      : say('The critic rejected every attempt that could have won, so nothing was applied.'));
  const shown = applied ? undefined : (best ?? attempts.find(({ report: { patch } }) => patch));
  const savedWork = describeSavedWork(contest, attempts, shown);
  const answer = (winner ?? attempts.find(({ result }) => result.outcome === 'done'))?.result;
  const quoted =
    answer?.outcome === 'done' && answer.text.trim() && (winner || !shown)
      ? [answer.text.trim().replace(/^/gm, '> ')]
      : [];
  const text = describeAttempts(report, [...objections, verdict, ...quoted, ...savedWork], say);
  const where = savedWork.join(' ');

  emit({ type: 'attempts', report });
  emit({ type: 'step_start' });
  emit({ type: 'text_delta', text });
  record(turn, { role: 'assistant', content: [{ type: 'text', text }], origin, stop: 'end' });

  if (signal.aborted) {
    return { outcome: 'interrupted' };
  }

  if (application?.outcome === 'failed') {
    return { outcome: 'failed', failure: { code: 'storage', message: `${verdict} ${where}` } };
  }

  if (!consent) {
    const isUnasked = consent === null && !session.configuration.options.interactive;

    return isUnasked
      ? { outcome: 'failed', failure: { code: 'rejected', message: `${verdict} ${where}` } }
      : { outcome: 'done', text };
  }

  return winner ? { outcome: 'done', text } : resultWithoutWinner(contest, attempts, text, where);
}

async function runAndApply(session: ChatContext, turn: Turn, request: AttemptsRequest): Promise<TurnResult> {
  const { configuration } = session;
  const { say } = configuration;
  const warn = (text: string): void => session.tellOnce('warning', text);

  requireValidAttempts(request, say);

  if (session.permissionState.mode === 'ask' || session.permissionState.mode === 'plan') {
    throw new BananaError('disabled', say('Attempts change files, so they need agent mode.'));
  }

  const name = `${new Date().toISOString().slice(0, 10)}-${crypto.randomUUID().slice(0, 8)}`;
  const contest = {
    session,
    turn,
    check: checkPlanOf(configuration, session.permissionState.mode, request.check),
    issue: request.issue,
    patches: join(patchesDirectory(configuration), name),
  };

  await clearLeftovers(configuration, warn).catch(() => {});

  const setups = await setUpAttempts(session, turn, request);
  const attempts: Attempt[] = [];

  setups.flatMap(({ worktree }) => warningsAbout(configuration, worktree)).forEach(warn);

  try {
    const runs = setups.map((setup) =>
      runAttempt(contest, setup).catch((error: unknown) => {
        warn(
          say(
            'The work of attempt {0} cannot be read, and stays in {1}: {2}',
            setup.number,
            setup.worktree.copy,
            messageOf(error),
          ),
        );
      }),
    );

    attempts.push(...(await Promise.all(runs)).filter((attempt) => attempt !== undefined));

    return await conclude(contest, attempts);
  } finally {
    // One that cannot be removed now is a leftover for a later run.
    await Promise.allSettled(
      attempts.map(async ({ worktree, ignored }) =>
        ignored.length > 0 ? keepWorktree(worktree) : discardWorktree(configuration, worktree),
      ),
    );

    for (const { release } of setups) {
      release();
    }
  }
}

export function runContest(session: ChatContext, turn: Turn, request: AttemptsRequest): Promise<TurnResult> {
  return runAndApply(session, turn, request).catch((error: unknown) =>
    turn.signal.aborted ? { outcome: 'interrupted' } : { outcome: 'failed', failure: failureOf(error) },
  );
}
