/** `wait_for`: one call that lasts until there is something to tell, so that the model need not poll. */
import type { PreparedCall, RunContext, ToolOutput } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { joinLines } from '../../tools/wording.ts';
import { LiveOutput } from '../../workspace/processes/live-output.ts';
import type { Entry, JobList } from './job-list.ts';
import { matcherFor } from './pattern.ts';

/** Output is searched in batches: this often, or as soon as there is this much. */
const BATCH_MS = 50;
const BATCH_CHARACTERS = 64 * 1024;
/** Of a line that is not finished, this much is searched again with the next batch. */
const CARRIED_CHARACTERS = 2000;

interface WaitOrder {
  sessionId: string;
  pattern?: string;
  timeoutMs: number;
}

type Matcher = (output: string) => boolean;
type Outcome = 'ended' | 'matched' | 'matched-earlier' | 'timeout' | 'broken';

function unfinishedLineOf(text: string): string {
  return text.slice(text.lastIndexOf('\n') + 1).slice(-CARRIED_CHARACTERS);
}

/** Rejects when the pattern is too slow. */
async function wait(
  { job, waitedPosition }: Entry,
  matches: Matcher | undefined,
  timeoutMs: number,
  { signal, onOutput }: Pick<RunContext, 'signal' | 'onOutput'>,
): Promise<Outcome> {
  const { recent } = job;
  const unreported = recent.since(Math.max(job.reportedPosition, waitedPosition));

  if (!job.isRunning) {
    return 'ended';
  }

  if (matches?.(unreported)) {
    return 'matched';
  }

  // A server may have said that it is ready in the very result that gave its id.
  if (matches?.(recent.since(waitedPosition))) {
    return 'matched-earlier';
  }

  const live = new LiveOutput(onOutput);
  const over = new AbortController();
  let batch = unfinishedLineOf(unreported);
  let batchTimer: NodeJS.Timeout | undefined;

  return new Promise<Outcome>((resolve, reject) => {
    function search(): void {
      clearTimeout(batchTimer);
      batchTimer = undefined;

      try {
        if (matches?.(batch)) {
          resolve('matched');
        }
      } catch (error) {
        reject(error);
      }

      batch = unfinishedLineOf(batch);
    }

    function hear(text: string): void {
      live.add(Buffer.from(text));
      batch += text;
      batchTimer ??= setTimeout(search, BATCH_MS);

      if (batch.length > BATCH_CHARACTERS) {
        search();
      }
    }

    const deadline = setTimeout(() => resolve('timeout'), timeoutMs);

    live.add(Buffer.from(unreported));
    recent.on('text', hear);
    signal.addEventListener('abort', () => resolve('broken'), { signal: over.signal });
    void job.ended.then(() => resolve('ended'));

    over.signal.addEventListener('abort', () => {
      clearTimeout(deadline);
      clearTimeout(batchTimer);
      recent.off('text', hear);
      live.flush();
    });

    if (signal.aborted) {
      resolve('broken');
    }
  }).finally(() => over.abort());
}

export async function prepareWait(
  session: ChatContext,
  list: JobList,
  { sessionId, pattern, timeoutMs }: WaitOrder,
): Promise<PreparedCall> {
  const job = (await session.workspace.processes()).background.get(sessionId);
  const entry = list.entries.find((each) => each.job === job);
  const matches = pattern === undefined ? undefined : matcherFor(pattern);

  if (!entry) {
    throw new Error(`The job ${sessionId} has ended, and you were given its result.`);
  }

  const run = async ({ signal, onOutput }: RunContext): Promise<ToolOutput> => {
    const { steered, turn } = session;
    const skip = new AbortController();

    if (job.isRunning) {
      await turn.journal.watchBackgroundWork();
    }

    list.waits.add(skip);

    const outcome = await wait(entry, matches, timeoutMs, {
      signal: AbortSignal.any([signal, steered, skip.signal]),
      onOutput,
    }).finally(() => list.waits.delete(skip));
    const notes: Record<Outcome, string | undefined> = {
      ended: undefined,
      matched: '[The pattern matched.]',
      'matched-earlier': '[The pattern matched output that you have seen. Wait again for a new match.]',
      timeout: `[It has not ${matches ? 'printed the pattern or ' : ''}ended after ${timeoutMs} ms.]`,
      broken: steered.aborted
        ? '[The wait ended early, as the user has sent a message.]'
        : '[The user ended the wait. The job goes on.]',
    };

    entry.waitedPosition = job.recent.position;

    const output = await list.report(entry);

    return { ...output, text: joinLines(output.text, !job.isEndReported && notes[outcome]) };
  };

  const { command } = entry.info;

  return {
    effects: [],
    preview: { subject: pattern === undefined ? command : `${JSON.stringify(pattern)} from ${command}` },
    run,
  };
}
