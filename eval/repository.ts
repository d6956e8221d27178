/** Lays a task out on disk, and judges what became of it. */
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { LANGUAGES } from './languages.ts';
import type { Task } from './tasks.ts';

const GRADING_LIMIT_MS = 60_000;

export interface Verdict {
  solved: boolean;
  output: string;
}

function place(root: string, name: string): string {
  mkdirSync(dirname(join(root, name)), { recursive: true });

  return join(root, name);
}

function writeTests(task: Task, root: string, tests: string[]): void {
  const { files, testFile, testText } = LANGUAGES[task.language];

  for (const [name, text] of Object.entries({ ...files, [testFile]: testText(task.imports, tests) })) {
    writeFileSync(place(root, name), text);
  }
}

/** A git repository with the task's files and visible tests in one commit. */
export function createRepository(task: Task, root: string): void {
  // The model is shown the commit's id, so it must be the same in every run.
  const dates = { GIT_AUTHOR_DATE: '2026-01-01T00:00:00Z', GIT_COMMITTER_DATE: '2026-01-01T00:00:00Z' };
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1', ...dates };
  const identity = ['-c', 'user.name=eval', '-c', 'user.email=eval@example.invalid'];

  for (const [name, text] of Object.entries(task.files)) {
    writeFileSync(place(root, name), task.crlf ? text.replaceAll('\n', '\r\n') : text);
  }

  for (const [name, target] of Object.entries(LANGUAGES[task.language].links)) {
    symlinkSync(target, place(root, name));
  }

  writeTests(task, root, task.visible);

  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Start']]) {
    execFileSync('git', args, { cwd: root, env, stdio: 'pipe' });
  }
}

/** Runs the tests on a copy of the source folder alone, so that no test or setting of the agent's counts. */
export function grade(task: Task, root: string, tests = [...task.visible, ...task.hidden]): Verdict {
  const { sources, grader, success } = LANGUAGES[task.language];
  const copy = mkdtempSync(join(tmpdir(), 'banana-grading-'));

  try {
    if (existsSync(join(root, sources))) {
      cpSync(join(root, sources), join(copy, sources), {
        recursive: true,
        filter: (path) => basename(path) !== '__pycache__',
      });
    }

    writeTests(task, copy, tests);

    const { status, stdout, stderr, error } = spawnSync(grader.program, grader.args, {
      cwd: copy,
      env: { PATH: process.env.PATH, HOME: process.env.HOME },
      encoding: 'utf8',
      timeout: GRADING_LIMIT_MS,
      killSignal: 'SIGKILL',
    });
    const output = [stdout, stderr, error?.message].join('');

    return { solved: status === 0 && success(tests.length).test(output), output };
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

export function canGrade(language: Task['language']): boolean {
  return spawnSync(LANGUAGES[language].grader.program, ['--version']).status === 0;
}
