import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import { taskSchema } from '../../protocol/messages.ts';
import description from './update-tasks.md';

const MAX_TASKS = 100;

const schema = z.object({
  tasks: z
    .array(taskSchema)
    .check(z.refine((tasks) => tasks.length <= MAX_TASKS, `Give at most ${MAX_TASKS} tasks`)),
});

export const updateTasks: Tool<z.infer<typeof schema>> = {
  name: 'update_tasks',
  action: 'Tasks',
  description,
  schema,

  async prepare({ tasks }): Promise<PreparedCall> {
    const subject = `${tasks.filter(({ status }) => status === 'done').length} of ${tasks.length} done`;

    return {
      effects: [],
      preview: { subject },
      run: async (): Promise<ToolOutput> => ({ text: `${subject}.`, display: { tasks } }),
    };
  },
};
