/** How many everyday commands pass by proof alone. They are judged, never run. */
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createJudge } from '../tests/permissions/judge.ts';
import { type Figure, median } from './harness.ts';

const FILES = [
  ...['package.json', 'README.md', '.gitignore', '.env', '.env.example', 'data.csv', 'app.log', '.git/HEAD'],
  ...['src/index.ts', 'src/app.ts', 'tests/test_app.py', 'dist/index.js', 'node_modules/react/index.js'],
];

export async function measurePermissions(): Promise<Figure[]> {
  const commands = readFileSync(new URL('everyday-commands.txt', import.meta.url), 'utf8')
    .split('\n')
    .filter((line) => line !== '' && !line.startsWith('#'));
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'banana-bench-')));
  const project = join(home, 'project');
  const judge = createJudge({
    project,
    home,
    configDirectory: join(home, 'config'),
    env: { PATH: process.env.PATH },
  });
  const times: number[] = [];
  let proved = 0;

  try {
    for (const name of FILES) {
      mkdirSync(dirname(join(project, name)), { recursive: true });
      writeFileSync(join(project, name), '');
    }

    for (const command of commands) {
      const start = performance.now();

      proved += (await judge(command)).kind === 'allow' ? 1 : 0;
      times.push(performance.now() - start);
    }
  } finally {
    rmSync(home, { recursive: true, force: true });
  }

  return [
    {
      name: 'Everyday commands with no prompt and no model call',
      measured: `${proved} of ${commands.length} (median ${median(times).toFixed(2)} ms to judge)`,
      floor: '–',
      goal: 'at least half',
      met: proved * 2 >= commands.length,
    },
  ];
}
