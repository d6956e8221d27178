/** Brings the winner's changes into the user's files, as one call of the turn. */
import { authorise } from '../../agent/pipeline/authorise.ts';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { PreparedCall, ToolOutput } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { Say } from '../../i18n/language.ts';
import type { CallDisplay, ToolCallPart } from '../../protocol/messages.ts';
import { unifiedDiff } from '../../workspace/checkpoints/patch.ts';
import { carryOutMerge, type Merge, pathsOf, planMerge, type Work } from '../../workspace/worktrees/work.ts';
import type { Worktree } from '../../workspace/worktrees/worktree.ts';
import { listOf } from './table.ts';

/** The user's rules for this tool hold for the winner's files too. */
const WRITING_TOOL = 'write_file';

export interface Winner {
  number: number;
  worktree: Worktree;
  work: Work;
}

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

export async function applyWinner(turn: Turn, winner: Winner, say: Say): Promise<Application> {
  const { number, worktree, work } = winner;
  const { journal, emit, signal } = turn;
  const merge = await planMerge(worktree, work);
  const conflict = conflictIn(merge, winner, say);

  if (conflict) {
    return conflict;
  }

  const paths = pathsOf(worktree, merge);
  const subject = work.files.map(({ path }) => path).join(', ');
  const diff = concealKeys((await unifiedDiff(worktree.store, merge.steps)).diff, turn.keys);
  const display: CallDisplay = { title: `Apply Attempt ${number}`, subject, diff };
  const call: ToolCallPart = {
    type: 'tool_call',
    id: `apply_${crypto.randomUUID()}`,
    name: 'apply_attempt',
    arguments: JSON.stringify({ attempt: number }),
  };
  let application: Application = {
    outcome: 'declined',
    text: say('Attempt {0} won, but applying it was not allowed. Nothing was applied.', number),
  };

  async function run(): Promise<ToolOutput> {
    application = await write(winner, paths, say);

    return application;
  }

  const prepared: PreparedCall = {
    effects: paths.map((path) => ({ kind: 'write', path })),
    preview: display,
    run,
  };

  emit({ type: 'tool_start', call, display });

  const clearance = await authorise(turn, { ...call, name: WRITING_TOOL }, prepared, display).catch(() => {});

  if (clearance && !signal.aborted) {
    await journal.beforeCall(prepared, clearance);
    emit({ type: 'tool_running', callId: call.id });
    await journal.afterCall(prepared, clearance, await run());
  }

  emit({
    type: 'message',
    message: {
      role: 'tool',
      callId: call.id,
      name: call.name,
      content: [{ type: 'text', text: application.text }],
      isError: application.outcome !== 'applied',
      display,
    },
  });

  return application;
}
