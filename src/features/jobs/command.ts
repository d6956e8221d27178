/** `/jobs`. It asks nothing, so it works during a turn and in a front end that has no menus. */
import { concealKeys } from '../../agent/secrets/concealment.ts';
import { type CommandContext, splitFirstWord, usageError } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { plainText, tailOf } from '../../workspace/processes/plain-text.ts';
import type { Entry, JobList } from './job-list.ts';
import { jobLine } from './wording.ts';

const SHOWN_LINES = 40;
const SHOWN_CHARACTERS = 8000;

function usage({ say }: CommandContext): string {
  return say('/jobs N shows the output of a job. /jobs stop N, or /jobs stop all, ends it.');
}

function find(context: CommandContext, { entries }: JobList, word: string): Entry {
  const entry = entries.find(({ info }) => String(info.number) === word);

  if (!entry) {
    throw usageError(
      /^\d+$/.test(word) ? context.say('There is no job {0}. /jobs lists them.', word) : usage(context),
    );
  }

  return entry;
}

function show({ session, say }: CommandContext, { info, job }: Entry): string {
  const output = concealKeys(plainText(job.recent.since(0)), session.secrets.keys).trimEnd();
  const end = tailOf(output, SHOWN_CHARACTERS).split('\n').slice(-SHOWN_LINES).join('\n');

  return `${jobLine(info, say)}\n${end || say('It has printed nothing.')}`;
}

/** A job that has ended may have left processes behind, so it is stopped too. */
async function stop({ say }: CommandContext, entries: readonly Entry[]): Promise<string> {
  const running = entries.filter(({ job }) => job.isRunning);

  for (const entry of running) {
    entry.isStoppedByUser = true;
  }

  await Promise.all(entries.map(({ job }) => job.stop()));

  const lines = running.map(({ job, info }) =>
    job.isRunning
      ? say('Job {0} could not be stopped: {1}', info.number, info.command)
      : say('Stopped job {0}: {1}', info.number, info.command),
  );

  return lines.join('\n') || say('No job was running.');
}

async function sendBack({ session, say }: CommandContext, { waits }: JobList): Promise<string | undefined> {
  const { background } = await session.workspace.processes();
  const wasWaiting = waits.size > 0;

  for (const wait of waits) {
    wait.abort();
  }

  return background.sendBack() || wasWaiting
    ? undefined
    : say('No command is running that can go to the background.');
}

async function answer(context: CommandContext, list: JobList, argument: string): Promise<string | undefined> {
  const { entries } = list;
  const [verb, rest] = splitFirstWord(argument.toLowerCase());

  switch (verb) {
    case '':
      return entries.length === 0
        ? context.say('There are no background jobs.')
        : [...entries.map(({ info }) => jobLine(info, context.say)), '', usage(context)].join('\n');
    case 'stop':
      return stop(context, rest === 'all' ? entries : [find(context, list, rest)]);
    case 'background':
      return sendBack(context, list);
    default:
      return show(context, find(context, list, verb === 'show' ? rest : verb));
  }
}

export async function runJobsCommand(
  context: CommandContext,
  list: JobList,
  argument: string,
): Promise<CommandResult> {
  return { text: await answer(context, list, argument) };
}
