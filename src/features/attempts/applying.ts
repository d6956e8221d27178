/** Brings the winner's changes into the user's files, as one call of the turn. */

import { runDirectCall } from '../../agent/pipeline/pipeline.ts';
import type { ToolOutput } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { Say } from '../../i18n/language.ts';
import { unifiedDiff } from '../../workspace/checkpoints/patch.ts';
import { carryOutMerge, type Merge, pathsOf, planMerge } from '../../workspace/worktrees/work.ts';
import type { Attempt } from './attempt.ts';
import { code, listOf } from './table.ts';

type Winner = Pick<Attempt, 'number' | 'worktree' | 'work'>;

export interface Application {
  outcome: 'applied' | 'declined' | 'failed';
  /** In Markdown. */
  text: string;
}

function conflictIn(
  { conflicts }: Merge,
  { number }: Winner,
  say: Say,
  further: string[] = [],
): Application | undefined {
  const paths = [...conflicts.map(({ path }) => path), ...further];

  return paths.length > 0
    ? {
        outcome: 'failed',
        text: say(
          'Attempt {0} won, but conflicts with your files as they are now: {1}. Nothing was applied.',
          number,
          listOf(paths),
        ),
      }
    : undefined;
}

/** The user may have gone on editing while they were asked, so the merge is planned again. */
async function write(winner: Winner, agreed: string[], say: Say): Promise<Application> {
  const { number, worktree, work } = winner;
  const merge = await planMerge(worktree, work);
  const allowed = new Set(agreed);
  const further = pathsOf(worktree, merge).filter((path) => !allowed.has(path));
  const conflict = conflictIn(merge, winner, say, further);
  const failures = conflict ? [] : await carryOutMerge(worktree, merge);

  if (failures.length > 0) {
    return {
      outcome: 'failed',
      text: say(
        'Attempt {0} won, but these could not be written, so the rest was taken back: {1}.',
        number,
        listOf(failures),
      ),
    };
  }

  return conflict ?? { outcome: 'applied', text: say('Applied attempt {0}.', number) };
}

export async function applyWinner(turn: Turn, winner: Winner): Promise<Application> {
  const { say } = turn;
  const { number, worktree, work } = winner;
  const merge = await planMerge(worktree, work);
  const conflict = conflictIn(merge, winner, say);

  if (conflict) {
    return conflict;
  }

  const paths = pathsOf(worktree, merge);
  const subject = work.files.map(({ path }) => path).join(', ');
  const { diff } = await unifiedDiff(worktree.store, merge.steps);
  let application: Application | undefined;

  async function run(): Promise<ToolOutput> {
    application = await write(winner, paths, say);

    return { text: application.text, isError: application.outcome !== 'applied' };
  }

  const { text, isRefused } = await runDirectCall(turn, {
    name: 'apply_attempt',
    standsFor: 'write_file',
    title: `Apply Attempt ${number}`,
    args: { attempt: number },
    prepared: { effects: paths.map((path) => ({ kind: 'write', path })), preview: { subject, diff }, run },
  });

  if (!application) {
    const declined = say('Attempt {0} won, but applying it was not allowed. Nothing was applied.', number);

    return isRefused || turn.signal.aborted
      ? { outcome: 'declined', text: `${declined} ${code(text)}` }
      : { outcome: 'failed', text };
  }

  // The result is not logged, so a note gives the model what hooks and language servers have added to it.
  if (application.outcome === 'applied' && text !== application.text) {
    turn.chat.addNote(text.replace(/<(?=\/note>)/gi, '&lt;'));
  }

  return application;
}
