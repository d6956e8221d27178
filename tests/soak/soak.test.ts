import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { whyNoDisks } from '../../soak/disks.ts';
import { PROGRAM, temporaryDirectory, writeFiles } from '../support/machine.ts';

const MAIN = fileURLToPath(new URL('../../soak/main.ts', import.meta.url));
const SOAK_TIMEOUT_MS = 15 * 60_000;

function soak(args: string[], env = process.env) {
  return new Promise<{ passed: boolean; output: string }>((resolve) => {
    execFile(process.execPath, ['--import', 'tsx', MAIN, ...args], { env }, (error, stdout, stderr) =>
      resolve({ passed: !error, output: stdout + stderr }),
    );
  });
}

const hasDisks = whyNoDisks() === undefined;
const diskFlags = hasDisks ? [] : ['--no-full-disks'];

/** The real program, behind a few lines that spoil it. */
function spoiled(lines: string) {
  const folder = temporaryDirectory();

  writeFiles(folder, {
    'spoiled.cjs': `
      const fs = require('node:fs');
      const isUndo = process.argv.includes('undo');
      ${lines};
      process.argv[1] = ${JSON.stringify(PROGRAM)};
      require(process.argv[1]);`,
  });

  return join(folder, 'spoiled.cjs');
}

describe.runIf(process.platform === 'linux')('the soak', { timeout: SOAK_TIMEOUT_MS }, () => {
  test(`passes a chat with every fault${hasDisks ? '' : ' BUT FULL DISKS, which need `unshare -rm`'}`, async () => {
    const { passed, output } = await soak(['--turns', '20', ...diskFlags]);

    expect(output).toContain('Passed: 20 turns');
    expect(output).toMatch(/^kill -9 +4 +[1-4] +0$/m);
    expect(output).toMatch(hasDisks ? /^full checkpoints +2 +[12] +0$/m : /FULL DISKS WERE NOT TESTED/);
    expect(passed).toBe(true);
  });

  test('refuses to pass where it cannot fill a disk', async () => {
    const { passed, output } = await soak(['--turns', '1'], { ...process.env, PATH: temporaryDirectory() });

    expect(output).toContain('FULL DISKS CANNOT BE TESTED HERE');
    expect(passed).toBe(false);
  });

  test.for([
    ['the chat resumes', `process.argv = process.argv.filter((word) => word !== '--resume')`],
    [
      'every request is valid',
      `const { stringify } = JSON;
       JSON.stringify = (...args) => stringify(...args)?.replaceAll('"type":"tool_result"', '"type":"text","text":"Lost."')`,
    ],
    ['no file is half-written', `fs.truncateSync('file 4.txt', 5)`],
    ['no temporary file is left', `fs.writeFileSync('.banana-stray.tmp', '')`],
    ['undo is exact', `isUndo && process.on('exit', () => fs.chmodSync('file 4.txt', 0o606))`],
    [
      "undo keeps others' work",
      // An undo that takes whole files back to how the turn found them.
      `const saved = require('node:path').join(process.env.HOME, 'saved');
       if (isUndo) process.on('exit', () => fs.rmSync('mine.md', { force: true }) ?? fs.cpSync(saved, '.', { recursive: true }));
       else fs.cpSync('.', saved, { recursive: true, filter: (path) => path !== 'latest' })`,
    ],
    [
      'no process is left',
      `require('node:child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }).unref()`,
    ],
    ['the program ends as it should', `process.on('exit', () => console.error(new Error('Oops')))`],
  ] as const)('fails, and says how to replay it, unless %s', async ([invariant, lines]) => {
    const program = spoiled(lines);
    const { passed, output } = await soak([
      '--seed',
      '7',
      '--turns',
      '1',
      '--program',
      program,
      '--no-full-disks',
    ]);

    expect(output).toContain(`Broken: ${invariant}.`);
    expect(output).toContain('npm run soak -- --seed 7 --replay 1');
    expect(passed).toBe(false);
  });
});
