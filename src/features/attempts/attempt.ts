/** One attempt: a child chat in a worktree, and the facts about what it left there. */

import { join } from 'node:path';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext, ChildChat } from '../../engine/chat-context.ts';
import { windowOf } from '../../engine/context-size.ts';
import { closeHelperChoice, openHelperChoice, subagentModel } from '../../engine/helper-models.ts';
import type { Choice } from '../../engine/models/chat-models.ts';
import type { AttemptReport, AttemptsRequest } from '../../protocol/attempts.ts';
import { failureOf } from '../../protocol/errors.ts';
import type { TurnEvent, TurnResult } from '../../protocol/events.ts';
import type { Check } from '../../protocol/receipt.ts';
import type { Verdict } from '../../protocol/review.ts';
import { type Cost, costSince, NOTHING_SPENT } from '../../protocol/spending.ts';
import { readWork, textIn, type Work } from '../../workspace/worktrees/work.ts';
import type { Worktree } from '../../workspace/worktrees/worktree.ts';
import { type CheckPlan, loadCheck } from '../check/index.ts';
import { reportLateErrors } from '../diagnostics/index.ts';
import { Ledger } from '../review/index.ts';
import { describeFolder, promptFor } from './briefing.ts';
import { findChangedTests } from './tampering.ts';
import {
  discardWorktree,
  type HeldWorktree,
  ignoredWrites,
  isolationOf,
  newWorktree,
  savePatch,
} from './worktrees.ts';

/** What the attempts at one task share. */
export interface Contest {
  session: ChatContext;
  turn: Turn;
  check: CheckPlan | undefined;
  /** What the critic judges them against, where that is not the prompt. */
  issue: string | undefined;
  /** The folder for their patches. */
  patches: string;
}

export interface AttemptSetup {
  number: number;
  choice: Choice;
  worktree: Worktree;
}

export interface Attempt extends AttemptSetup {
  result: TurnResult;
  work: Work;
  /** Its checks, and what they printed. */
  evidence: ReturnType<Ledger['evidence']>;
  /** What it wrote that its patch does not hold. */
  ignored: string[];
  report: AttemptReport;
  verdict?: Verdict;
}

/** For files that changed after the turn's last check, or without the turn seeing it. */
async function checkAgain(child: ChatContext, { turn }: Contest, plan: CheckPlan): Promise<Check> {
  const { runCheck } = await loadCheck();
  const own = { ...child.newTurn(plan.command, turn.signal), keys: turn.keys };

  return (await runCheck(own, plan).finally(() => own.journal.close())).result;
}

async function solve(
  contest: Contest,
  setup: AttemptSetup,
  ledger: Ledger,
): Promise<{ result: TurnResult; checks: Check[] } & Cost> {
  const { session, turn, check } = contest;
  const { number, choice, worktree } = setup;
  const { configuration } = session;
  const { checkWatcher } = await loadCheck();
  const child: ChildChat = session.openChild({
    id: `attempt_${number}`,
    label: configuration.say('Attempt {0}', number),
    purpose: 'attempt',
    choice,
    configuration: configuration.at(isolationOf(configuration, worktree)),
    sections: { 'Your folder': describeFolder(worktree.original, worktree.copy, check?.command) },
    watchers: [
      ...(check
        ? [checkWatcher({ ...check, whenUnchanged: configuration.settings.checkAlways ? 'run' : 'skip' })]
        : []),
      { beforeEnd: (own): Promise<boolean> => reportLateErrors(child, own) },
    ],
    observe: (event: TurnEvent): void => ledger.observe(event),
  });

  try {
    const prompt = promptFor(turn.chat.history, windowOf(child.chat, child.models));
    const result = await child.run(prompt, turn.signal);
    let { checks } = ledger;
    const isUnchecked =
      result.outcome === 'done' && !checks.some(({ required, stale }) => required && !stale);

    if (check && isUnchecked && (await readWork(worktree)).files.length > 0) {
      checks = [...checks.filter(({ required }) => !required), await checkAgain(child, contest, check)];
    }

    return { result, checks, ...costSince(NOTHING_SPENT, child.chat.spending) };
  } finally {
    await child.close();
  }
}

/** Its patch is on disk by the time this resolves, however the attempt ended. */
export async function runAttempt(contest: Contest, setup: AttemptSetup): Promise<Attempt> {
  const { session, check, patches } = contest;
  const { number, choice, worktree } = setup;
  const ledger = new Ledger();
  const { result, checks, cost, costIsEstimate } = await solve(contest, setup, ledger).catch(
    (error: unknown) => ({
      result: { outcome: 'failed', failure: failureOf(error) } as const,
      checks: [] as Check[],
      cost: null,
      costIsEstimate: undefined,
    }),
  );
  const work = await readWork(worktree);
  const { files } = work;
  const ignored = await ignoredWrites(session.configuration, worktree, work);
  const own =
    files.length > 0 && result.outcome === 'done' ? checks.find(({ required }) => required) : undefined;
  const versions = {
    before: (path: string): Promise<string> => textIn(worktree, worktree.base, path),
    after: (path: string): Promise<string> => textIn(worktree, work.tree, path),
  };
  const report: AttemptReport = {
    attempt: number,
    model: choice.model,
    outcome: result.outcome,
    error: result.outcome === 'failed' ? result.failure.message : undefined,
    check_passed: own ? own.exitCode === 0 : null,
    critic_score: null,
    critic_passed: null,
    changed_tests: check
      ? await findChangedTests(files, { ...check, folder: worktree.folder }, versions)
      : [],
    files_changed: files.length,
    lines_added: files.reduce((sum, { added }) => sum + (added ?? 0), 0),
    lines_removed: files.reduce((sum, { removed }) => sum + (removed ?? 0), 0),
    cost,
    cost_is_estimate: costIsEstimate,
    patch: work.patch.length > 0 ? savePatch(join(patches, `attempt-${number}.patch`), work) : null,
    worktree: ignored.length > 0 ? worktree.copy : undefined,
  };

  return { ...setup, result, work, evidence: { ...ledger.evidence(), checks }, ignored, report };
}

/** Readies a model and a worktree for each attempt: for all of them, or for none. */
export async function setUpAttempts(
  session: ChatContext,
  { emit, signal }: Turn,
  { count, models = [] }: AttemptsRequest,
): Promise<(AttemptSetup & HeldWorktree)[]> {
  const { configuration } = session;
  const choices: Choice[] = [];
  const setups: (AttemptSetup & HeldWorktree)[] = [];

  try {
    // The models come first, since a missing key shows at once and a copy takes time.
    for (let index = 0; index < count; index += 1) {
      choices.push(
        await openHelperChoice(session, subagentModel(session, models[index % models.length]), signal),
      );
    }

    for (const [index, choice] of choices.entries()) {
      const number = index + 1;

      emit({
        type: 'progress',
        progress: { label: configuration.say('Copying the files for attempt {0}', number) },
      });
      setups.push({ number, choice, ...(await newWorktree(configuration, 'attempt', signal)) });
    }

    return setups;
  } catch (error) {
    for (const choice of choices) {
      closeHelperChoice(session, choice);
    }

    for (const { worktree, release } of setups) {
      await discardWorktree(configuration, worktree).finally(release);
    }

    throw error;
  } finally {
    emit({ type: 'progress', progress: null });
  }
}
