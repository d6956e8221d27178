/** The tools with which the model asks the user a question and keeps its task list. */

import * as z from 'zod/mini';
import { type PreparedCall, type Tool, withoutEffects } from '../../agent/tool.ts';
import type { Say } from '../../i18n/language.ts';
import { taskSchema } from '../../protocol/messages.ts';
import { type Ask, aboutWork } from '../../protocol/questions.ts';
import { optionalFlag } from '../../tools/parameters.ts';
import description from './ask-user.md';
import tasksDescription from './update-tasks.md';

const MAX_OPTIONS = 12;
const OTHER = 'other';
const NO_ANSWER = 'The user gave no answer. Choose sensibly, and say what you assumed.';

const MAX_TASKS = 100;

const schema = z.object({
  question: z.string(),
  options: z
    .array(z.string())
    .check(
      z.refine(({ length }) => length >= 2 && length <= MAX_OPTIONS, `Give 2 to ${MAX_OPTIONS} options`),
    ),
  multiple: optionalFlag().check(z.describe('Several may be chosen')),
});

type QuestionArguments = z.infer<typeof schema>;

async function askQuestion(
  { question: title, options: labels, multiple }: QuestionArguments,
  ask: Ask,
  say: Say,
): Promise<string[]> {
  const options = [
    ...labels.map((label, index) => ({ value: `${index}`, label })),
    { value: OTHER, label: say('Something else…') },
  ];
  const answer = multiple
    ? await ask({
        kind: 'checklist',
        title,
        options: options.map((option) => ({ ...option, checked: false })),
      })
    : await ask({ kind: 'select', title, options });
  const values = [answer ?? []].flat();
  const typed = values.includes(OTHER) ? await ask({ kind: 'text', title }) : null;

  return [
    ...labels.filter((_, index) => values.includes(`${index}`)),
    ...(typed?.trim() ? [typed.trim()] : []),
  ];
}

export function askUser(say: Say): Tool<QuestionArguments> {
  return {
    name: 'ask_user',
    action: 'Ask',
    description,
    schema,

    prepare: (args) =>
      withoutEffects(args.question.replace(/\s+/g, ' '), async ({ ask }) => {
        const answers = await askQuestion(args, aboutWork(ask), say);

        return { text: answers.length > 0 ? `The user answered: ${answers.join('; ')}` : NO_ANSWER };
      }),
  };
}

const tasksSchema = z.object({
  tasks: z
    .array(taskSchema)
    .check(z.refine((tasks) => tasks.length <= MAX_TASKS, `Give at most ${MAX_TASKS} tasks`)),
});

export const updateTasks: Tool<z.infer<typeof tasksSchema>> = {
  name: 'update_tasks',
  action: 'Tasks',
  description: tasksDescription,
  schema: tasksSchema,

  async prepare({ tasks }): Promise<PreparedCall> {
    const subject = `${tasks.filter(({ status }) => status === 'done').length} of ${tasks.length} done`;

    return withoutEffects(subject, () => ({ text: `${subject}.`, display: { tasks } }));
  },
};
