/** `banana acp` under acpx, a client that others wrote. The model is scripted. */
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { parseLines, resultsSent, serverFlags, write } from '../support/calls.ts';
import { createMachine, PROGRAM } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Script } from '../support/model-server/index.ts';
import { REPAIR_SCRIPT, writeSampleProject } from '../support/sample-project.ts';
import { cached, run } from './supplies.ts';

// acpx does not run on Node 20.
const dependencies = { acpx: '0.19.1', node: '24.24.0' };

const WAIT = { timeout: 60_000 };

let programs = '';
let missing = '';

beforeAll(async () => {
  try {
    const folder = await cached(`acpx-${Object.values(dependencies).join('-')}`, (cwd) => {
      mkdirSync(cwd, { recursive: true });
      writeFileSync(
        join(cwd, 'package.json'),
        JSON.stringify({ dependencies, allowScripts: { node: true } }),
      );

      return run('npm', ['install', '--prefix', cwd, '--no-audit', '--no-fund'], { cwd });
    });

    programs = join(folder, 'node_modules', '.bin');
  } catch (error) {
    if (process.env.BANANA_REQUIRE_LIVE === '1') {
      throw error;
    }

    missing = `npm could not install acpx: ${error}`;
  }
});
beforeEach(({ skip }) => skip(missing !== '', missing));

async function setUp(script: Script) {
  const machine = createMachine();
  const server = await modelServer(script);
  const agent = [process.execPath, PROGRAM, 'acp', ...serverFlags(server)]
    .map((word) => `"${word}"`)
    .join(' ');

  async function acpx(...args: string[]): Promise<{ code: number; stdout: string; stderr: string }> {
    const words = [join(programs, 'acpx'), '--agent', agent, '--ttl', '1', ...args];

    return run(join(programs, 'node'), words, { cwd: machine.project, env: machine.env }).then(
      (output) => ({ code: 0, ...output }),
      ({ code, stdout, stderr }) => ({ code, stdout, stderr }),
    );
  }

  return { machine, server, acpx };
}

test('acpx approves the repair of a failing test, and is sent its diff', async () => {
  const { machine, acpx } = await setUp(REPAIR_SCRIPT);

  writeSampleProject(machine.project);

  const { code, stdout, stderr } = await acpx(
    '--approve-all',
    '--format',
    'json',
    'exec',
    'Fix the failing test.',
  );
  const lines = parseLines(stdout);

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(machine.read('median.js')).toContain('a - b');
  expect(lines.flatMap(({ params }) => params?.toolCall?.content ?? [])).toContainEqual(
    expect.objectContaining({ type: 'diff', newText: expect.stringContaining('a - b') }),
  );
  expect(lines.filter(({ error }) => error)).toEqual([]);
  expect(lines.findLast(({ result }) => result).result).toEqual({ stopReason: 'end_turn' });
});

test('what acpx denies does not run, and it prints the reply', async () => {
  const { machine, server, acpx } = await setUp([{ calls: [write('a', '')] }, { text: 'I left it alone.' }]);
  const { stdout } = await acpx('--deny-all', 'exec', 'Write it.');

  expect(existsSync(join(machine.project, 'a'))).toBe(false);
  expect(resultsSent(server)[0]).toContain('denied');
  expect(stdout).toContain('I left it alone.');
});

test("acpx reports a provider's failure", async () => {
  const { acpx } = await setUp([{ fail: { status: 401, message: 'That key is revoked.' } }]);
  const { code, stdout, stderr } = await acpx('exec', 'Hello');

  expect(code).not.toBe(0);
  expect(stdout + stderr).toContain('That key is revoked.');
});

test('a session of acpx is cancelled, outlives its process, and takes a mode', async () => {
  const { machine, server, acpx } = await setUp([{ stall: 'before_headers' }, { text: 'Teal.' }]);
  // acpx keeps the agent in a process of its own, which holds a lock until it has been idle for `--ttl`.
  const locks = () =>
    readdirSync(join(machine.home, '.acpx', 'queues')).filter((name) => name.endsWith('.lock'));

  expect(await acpx('sessions', 'new')).toMatchObject({ code: 0 });

  const stalled = acpx('prompt', 'The colour is teal.');

  await expect.poll(() => server.requests.length, WAIT).toBe(1);
  expect(locks()).toHaveLength(1);
  await acpx('cancel');
  expect((await stalled).stdout).toContain('cancelled');
  await expect.poll(locks, WAIT).toEqual([]);

  expect(await acpx('set-mode', 'ask')).toMatchObject({ code: 0 });
  expect((await acpx('prompt', 'Which colour?')).stdout).toContain('Teal.');
  expect(server.requests[1]?.raw).toContain('The colour is teal.');
  expect(server.requests[1]?.toolNames).not.toContain('write_file');
  await expect.poll(locks, WAIT).toEqual([]);
});
