import type { Task } from '../../../protocol/messages.ts';
import { cleanLine, clip, INDENT, wrap } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';

const LIVE_TASKS = 5;

function styled({ text, status }: Task, theme: Theme): [marker: string, text: string] {
  const line = cleanLine(text);

  switch (status) {
    case 'done':
      return [`${INDENT}${theme.success('✓')} `, theme.muted(line)];
    case 'doing':
      return [`${INDENT}${theme.accent('▸')} `, theme.bold(line)];
    case 'pending':
      return [`${INDENT}${theme.muted('○')} `, line];
  }
}

export function drawTasks(tasks: readonly Task[], theme: Theme, width: number): string[] {
  return tasks.flatMap((task) => {
    const [marker, text] = styled(task, theme);

    return wrap(text, width, marker);
  });
}

/** What is left of the list, a row for each task. */
export function drawOpenTasks(tasks: readonly Task[], theme: Theme, width: number): string[] {
  const open = tasks.filter(({ status }) => status !== 'done');
  const hidden = open.length - LIVE_TASKS;

  return [
    ...open.slice(0, LIVE_TASKS).map((task) => styled(task, theme).join('')),
    ...(hidden > 0 ? [INDENT + theme.muted(`⋮ ${theme.say('{0} more', hidden)}`)] : []),
  ].map((line) => clip(line, width));
}
