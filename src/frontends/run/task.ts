/** What a run is to do, from its flags. */
import { createReadStream } from 'node:fs';
import { sayInEnglish } from '../../i18n/language.ts';
import { requireValidAttempts } from '../../protocol/attempts.ts';
import type { Prompt } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { TaskReviewOptions } from '../../protocol/review.ts';
import { readPrompt } from '../prompt-input.ts';

export interface TaskFlags {
  prompt?: string;
  promptFile?: string;
  attempts?: number;
  attemptModels?: string[];
  criticIssueFile?: string;
  criticMaxRounds?: number;
  noPatchNudge?: boolean;
  patchOut?: string;
}

async function gatherText({ prompt, promptFile }: TaskFlags): Promise<string> {
  let text = prompt;

  if (!text && promptFile) {
    text = await (promptFile === '-'
      ? readPrompt(process.stdin, 'stdin')
      : readPrompt(createReadStream(promptFile), promptFile));
  }

  if (!text?.trim()) {
    const problem = text === undefined ? 'There is no task' : 'The task is empty';

    throw new BananaError('invalid_input', `${problem}. Give it with --prompt or --prompt-file.`);
  }

  return text;
}

async function readIssue(path: string): Promise<string> {
  const text = await readPrompt(createReadStream(path), path);

  if (!text?.trim()) {
    throw new BananaError(
      'invalid_input',
      `${path} is empty. Leave out --critic-issue-file to judge against the task.`,
    );
  }

  return text;
}

export async function gatherTask(flags: TaskFlags): Promise<{ prompt: Prompt; review: TaskReviewOptions }> {
  const { attemptModels: models, criticIssueFile } = flags;
  const text = await gatherText(flags);
  const count = flags.attempts ?? models?.length;
  const issue = criticIssueFile ? await readIssue(criticIssueFile) : undefined;
  const attempts = count === undefined ? undefined : { count, models, issue };

  if (attempts) {
    requireValidAttempts(attempts, sayInEnglish);
  }

  return {
    prompt: { text, attempts },
    review: {
      task: issue ?? text,
      maxRounds: flags.criticMaxRounds,
      nudges: !flags.noPatchNudge,
      patchOut: flags.patchOut,
      isRanked: attempts !== undefined,
    },
  };
}
