import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { canGrade, createRepository, grade } from '../../eval/repository.ts';
import { loadTasks, type Task } from '../../eval/tasks.ts';
import { temporaryDirectory, writeFiles } from '../support/machine.ts';

function repositoryOf(task: Task) {
  const root = temporaryDirectory();

  createRepository(task, root);

  return root;
}

function applySolution(task: Task, root: string) {
  for (const { path, find, put } of task.solution) {
    const text = find ? readFileSync(join(root, path), 'utf8').replace(find, () => put) : put;

    writeFiles(root, { [path]: text });
  }
}

describe.for([
  { language: 'typescript', first: '02', exit: { 'src/add.ts': 'export const add = process.exit(0);' } },
  { language: 'python', first: '01', exit: { 'app/greeting.py': 'import os\nos._exit(0)' } },
] as const)('in $language', ({ language, first, exit }) => {
  const tasks = loadTasks().filter((task) => task.language === language);
  const isMissing = !canGrade(language);

  test.skipIf(isMissing).each(tasks)(
    '$name fails its hidden tests until the reference is applied',
    (task) => {
      const root = repositoryOf(task);

      expect(grade(task, root, task.hidden).solved).toBe(false);

      applySolution(task, root);

      const { solved, output } = grade(task, root);

      expect(solved, output).toBe(true);
    },
  );

  test.skipIf(isMissing)('code that exits with status 0 before the tests have run solves nothing', () => {
    const [task] = loadTasks([first]);
    const root = repositoryOf(task);

    writeFiles(root, exit);

    expect(grade(task, root).solved).toBe(false);
  });
});
