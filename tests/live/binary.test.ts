/** This machine's standalone binary, built afresh and run where no Node is to be found. */
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { buildBinary } from '../../scripts/release/binary.ts';
import { bunFor, hostTarget, nativeFilesFor } from '../../scripts/release/packages.ts';
import { machineWith } from '../features/plugins/install.ts';
import { resultsSent, serverFlags, shell } from '../support/calls.ts';
import { filler } from '../support/filler.ts';
import { BINARY, createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { isRunning } from '../support/processes.ts';
import { fetchUrl, html, startSite } from '../support/site.ts';

const TOOLS = /^(bash|sh|git|mkfifo|sleep|tty|grep)$/;
const PATIENCE = { timeout: 30_000 };

let folder = '';
let binary = '';
let unobtainable: unknown;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'banana binary-'));

  try {
    bunFor(hostTarget());
    nativeFilesFor(hostTarget());
  } catch (error) {
    unobtainable = error;

    return;
  }

  binary = BINARY ?? (await buildBinary(hostTarget(), join(folder, 'release')));

  const linked = new Set<string>();

  for (const source of ['/usr/bin', '/bin']) {
    for (const name of readdirSync(source).filter((name) => TOOLS.test(name) && !linked.has(name))) {
      symlinkSync(join(source, name), join(folder, name));
      linked.add(name);
    }
  }
});

beforeEach(({ skip }) => {
  skip(Boolean(unobtainable) && process.env.BANANA_REQUIRE_LIVE !== '1', String(unobtainable));
  expect(unobtainable).toBeUndefined();
});

afterAll(() => rmSync(folder, { recursive: true, force: true }));

const start = (machine: ReturnType<typeof createMachine>, args: string[]) =>
  machine.start(args, { executable: binary, env: { PATH: folder } });

async function resultsOf(machine: ReturnType<typeof createMachine>, calls) {
  const server = await modelServer([{ calls }, { text: 'Done.' }]);
  const { finished } = start(machine, ['-p', 'go', '--yolo', ...serverFlags(server)]);

  expect(await finished).toMatchObject({ code: 0, stdout: 'Done.\n' });

  return resultsSent(server);
}

test('a turn searches, opens a terminal, and uses a plugin, the manual and a web page', async () => {
  const site = await startSite({ '/': html('<h2>Ripe</h2><p>Yellow all over.</p>') });
  const machine = machineWith({
    greeter: {
      'package.json': JSON.stringify({ name: 'greeter', type: 'module', exports: './lib/main.js' }),
      'lib/main.js':
        "export default (api) => api.registerTool({ name: 'greet', description: '' }, () => 'Hi!')",
    },
  });

  machine.write({ 'notes.txt': 'a needle\n' });

  expect(
    await resultsOf(machine, [
      shell('command -v node || echo "no Node" > /dev/stderr'),
      { name: 'search_files', args: { directory: '.', pattern: 'need.e' } },
      { name: 'execute_command_in_terminal', args: { command: 'tty' } },
      { name: 'greet' },
      { name: 'get_banana_docs', args: { topic: 'install' } },
      fetchUrl(site.url),
    ]),
  ).toEqual(
    [/no Node/, /a needle/, /\/dev\/(pts\/|ttys)\d+/, /Hi!/, /^# Installing/, /## Ripe/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
});

test("a project's .env and bunfig.toml are not loaded", async () => {
  const machine = createMachine({
    '.env': 'FROM_PROJECT=loaded\n',
    'bunfig.toml': 'preload = ["./preload.js"]\n',
    'preload.js': 'process.exit(9)',
  });

  expect(await resultsOf(machine, [shell('echo "[$FROM_PROJECT]"')])).toEqual([
    expect.stringContaining('[]'),
  ]);
});

test.each(['execute_command', 'execute_command_in_terminal'])(
  'kill -9 ends what %s started',
  async (name) => {
    const machine = createMachine({ pid: '' });
    const call = { name, args: { command: "trap '' HUP; echo $$ > pid; sleep 600" } };
    const server = await modelServer([{ calls: [call] }, { calls: [shell('sleep 600')] }]);
    const { child } = start(machine, ['-p', 'go', '--yolo', ...serverFlags(server)]);
    const pid = () => Number(machine.read('pid'));

    await expect.poll(() => isRunning(pid()), PATIENCE).toBe(true);
    child.kill('SIGKILL');
    await expect.poll(() => isRunning(pid()), PATIENCE).toBe(false);
  },
);

test('a long answer reaches a reader that is slow to start, whole', async () => {
  const answer = filler(1_000_000);
  const server = await modelServer([{ text: answer }]);
  const { child, finished } = start(createMachine(), ['-p', 'go', ...serverFlags(server)]);

  child.stdout.pause();
  await expect.poll(() => child.stdout.readableLength, PATIENCE).toBeGreaterThan(0);
  await sleep(2000);
  child.stdout.resume();

  const { code, stdout } = await finished;

  expect([code, stdout.length]).toEqual([0, answer.length + 1]);
});

test('the relay serves the phone app', async () => {
  const { output } = start(createMachine(), ['relay', '--port', '0']);
  const address = () => /http:\/\/[\d.]+:\d+/.exec(output.stdout + output.stderr)?.[0];

  await expect.poll(address, PATIENCE).toBeDefined();

  expect(await (await fetch(`${address()}/`)).text()).toBe(readFileSync('phone/public/index.html', 'utf8'));
  expect((await fetch(`${address()}/app.js`)).headers.get('content-type')).toContain('javascript');
});
