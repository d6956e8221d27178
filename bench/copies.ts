/** How soon attempts and a proof get through a project with a large `node_modules`. */
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { serverFlags, shell } from '../tests/support/calls.ts';
import { type Script, startModelServer } from '../tests/support/model-server/index.ts';
import { type Figure, inNewHome, PROGRAM, runNode, timeOf } from './harness.ts';

const PACKAGES = 1000;
const FILES_EACH = 50;
const GOAL_MS = 3000;

/** The CPU time of the children that have ended, and of those that they waited for. Linux counts it in hundredths. */
function childrenCpuSeconds(): number {
  const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(' ').slice(15, 17);

  return (Number(user) + Number(system)) / 100;
}

function install(project: string): void {
  for (let number = 0; number < PACKAGES; number += 1) {
    const folder = join(project, 'node_modules', `package-${number}`);

    mkdirSync(folder, { recursive: true });

    for (let file = 0; file < FILES_EACH; file += 1) {
      writeFileSync(join(folder, `${file}.js`), '// code\n'.repeat(250));
    }
  }
}

export function measureCopies(): Promise<Figure[]> {
  return inNewHome(async (home, project) => {
    async function run(script: Script, flags: string[]): Promise<string> {
      const server = await startModelServer(script);
      const args = [PROGRAM, 'run', '--yolo', '--prompt', 'Go.', ...serverFlags(server), ...flags];

      return (await runNode(args, home, project).finally(() => server.close())).stdout;
    }

    install(project);
    writeFileSync(join(project, '.gitignore'), 'node_modules\n');
    writeFileSync(join(project, 'code.sh'), 'false\n');

    const cpuAtStart = childrenCpuSeconds();
    const startedAt = performance.now();
    let askedAt = 0;

    await run(() => {
      askedAt = performance.now();

      return { text: 'Done.' };
    }, ['--attempts', '2']);

    const attemptsMs = askedAt - startedAt;
    const attemptsCpu = childrenCpuSeconds() - cpuAtStart;
    const fix = { calls: [shell("echo true > code.sh; echo '. ./code.sh' > test.sh")] };
    const output = await run(
      ({ messages }) => {
        askedAt = performance.now();

        return messages.some(({ role }) => role === 'tool') ? { text: 'Done.' } : fix;
      },
      ['--check', 'sh test.sh'],
    );
    const proofMs = performance.now() - askedAt;
    const proofCpu = childrenCpuSeconds() - cpuAtStart - attemptsCpu;

    if (!output.includes('"verdict":"proved"')) {
      throw new Error('The fix was not proved. This bench needs the sandbox.');
    }

    const copyMs = await timeOf(() =>
      promisify(execFile)('cp', ['-R', join(project, 'node_modules'), join(home, 'copy')]),
    );
    const figure = (name: string, ms: number, cpu: number): Figure => ({
      name,
      measured: `${(ms / 1000).toFixed(1)} s; the whole run takes ${cpu.toFixed(1)} s of CPU`,
      floor: `One \`cp -R\` of them: ${(copyMs / 1000).toFixed(1)} s`,
      goal: `≤ ${GOAL_MS / 1000} s`,
      met: ms <= GOAL_MS,
    });

    return [
      figure(
        'Start to the requests of two attempts, with 50,000 files in `node_modules`',
        attemptsMs,
        attemptsCpu,
      ),
      figure('A whole proof there, of a check that takes no time', proofMs, proofCpu),
    ];
  });
}
