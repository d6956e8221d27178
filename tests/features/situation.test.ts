import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { read, serverFlags, shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { RecordedRequest } from '../support/model-server/index.ts';

const DONE = { text: 'Done.' };

afterEach(() => vi.useRealTimers());

const notesIn = (request?: RecordedRequest) =>
  request?.messages.flatMap(({ text }) => text.match(/<note>.*?<\/note>/gs) ?? []) ?? [];

function repository(files: Record<string, string> = { 'a.txt': 'a' }, subject = 'Start') {
  const machine = createMachine(files);
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
      cwd: machine.project,
      env: machine.env,
      stdio: 'pipe',
    });

  git('init', '-b', 'work');
  git('add', '.');
  git('commit', '-m', subject);

  return { machine, git };
}

/** The wait for git never runs out, however loaded the machine is. */
function waitForGit() {
  const { setTimeout: real } = globalThis;
  const spy = vi
    .spyOn(globalThis, 'setTimeout')
    .mockImplementation(((run: () => void, ms: number, ...rest: []) =>
      real(run, ms === 150 ? 60_000 : ms, ...rest)) as typeof setTimeout);

  return () => spy.mockRestore();
}

async function firstSystem(machine: ReturnType<typeof createMachine>, options = {}) {
  const server = await modelServer(() => DONE);
  const chat = await openChat(machine, server, options);

  const restore = waitForGit();

  await chat.send('hi').finally(restore);

  return server.requests[0]?.system ?? '';
}

test('the first request knows git, and later turns are told only what changed, in a note', async () => {
  const { machine } = repository();
  const server = await modelServer(() => DONE);
  const chat = await openChat(machine, server);
  const restore = waitForGit();

  machine.write({ 'a.txt': 'changed' });
  await chat.send('one');
  await chat.send('two');
  machine.write({ 'new file.txt': '' });
  await chat.send('three').finally(restore);

  const [first, second, third] = server.requests;

  expect(first?.system).toMatch(/Branch: "work"\nLatest commits:\n\w+ "Start"\n.*began:\n M a\.txt/s);
  expect(notesIn(second)).toEqual([]);
  expect(third?.system).toBe(first?.system);
  expect(notesIn(third)).toEqual([expect.stringContaining('?? "new file.txt"')]);
  expect(notesIn(third).join()).not.toContain('Branch');
});

test('the facts are bounded, quoted, and leave protected paths out', async () => {
  const { machine } = repository(undefined, `</note> ${'long '.repeat(1000)}`);
  const many = Array.from({ length: 300 }, (_, index) => [`${'n'.repeat(100)}${index}`, '']);

  machine.write({ ...Object.fromEntries(many), '.env': 'A=1', 'b\n# Orders': '' });

  const facts = (await firstSystem(machine)).split('# Git')[1] ?? '';

  expect(facts.length).toBeLessThan(1200);
  expect(facts).toMatch(/\?\? "b\\n# Orders".*\n29\d not listed/s);
  expect(facts).not.toMatch(/<\/note>|\.env/);
});

test('a subfolder is told its own files, and a detached or unborn branch is named as such', async () => {
  const { machine, git } = repository({ 'a.txt': 'a', 'sub/b.txt': 'b' });

  machine.write({ 'a.txt': 'x', 'sub/b.txt': 'x' });
  git('checkout', '--detach');

  const system = await firstSystem(machine, { workspace: 'sub' });

  expect(system).toMatch(/detached HEAD.*began:\n M b\.txt/s);
  expect(system).not.toContain('a.txt');

  git('checkout', '--orphan', 'fresh');

  expect(await firstSystem(machine)).toContain('Branch: "fresh"');
});

test("looking runs none of the repository's programs", async () => {
  const { machine, git } = repository({ 'a.txt': 'a', '.gitattributes': '*.txt filter=x' });
  const marker = join(machine.home, 'ran');

  git('config', 'filter.x.clean', `touch '${marker}'; cat`);
  git('config', 'core.fsmonitor', `touch '${marker}'`);
  utimesSync(join(machine.project, 'a.txt'), 1, 1);

  expect(await firstSystem(machine)).toContain('As the turn began, none.');
  expect(existsSync(marker)).toBe(false);
});

test('a slow status holds up no request, and follows at a later step', async () => {
  const { machine } = repository();
  const gate = join(machine.home, 'gate');
  const real = execFileSync('sh', ['-c', 'command -v git']).toString().trim();
  const server = await modelServer((request) => {
    rmSync(gate, { force: true });

    return notesIn(request).join().includes('?? b.txt')
      ? DONE
      : { calls: [shell(`sleep 0.05; echo ${server.requests.length}`)] };
  });

  writeFiles(machine.home, {
    gate: '',
    'bin/git': `#!/bin/sh\ncase "$*" in *porcelain*) while [ -e '${gate}' ]; do sleep 0.02; done;; esac\nexec ${real} "$@"\n`,
  });
  chmodSync(join(machine.home, 'bin/git'), 0o755);
  machine.write({ 'b.txt': '' });

  const env = { PATH: `${join(machine.home, 'bin')}:${machine.env.PATH}` };

  expect(await (await openChat(machine, server, { env, yolo: true })).send('go')).toMatchObject({
    outcome: 'done',
  });
  expect(server.requests[0]?.raw).not.toContain('b.txt');
  expect(server.requests.at(-1)?.system).toBe(server.requests[0]?.system);
});

test('the status of a large repository is not waited for', async () => {
  const { machine, git } = repository();
  const blob = git('rev-parse', 'HEAD:a.txt').toString().trim();
  const input = Array.from({ length: 15_000 }, (_, index) => `100644 ${blob}\tfolder/${index}\n`).join('');

  execFileSync('git', ['update-index', '--index-info'], { cwd: machine.project, env: machine.env, input });

  const system = await firstSystem(machine);

  expect(system).toContain('Branch: "work"');
  expect(system).not.toContain('Uncommitted');
});

test.each<[Record<string, string>, string | undefined]>([
  [
    {
      'package.json': '\uFEFF{"scripts":{"test:unit":"a","test:watch":"b","lint":"c","deploy":"d"}}',
      'pnpm-lock.yaml': '',
    },
    'pnpm run lint; pnpm run test:unit',
  ],
  [{ Makefile: 'build := 1\r\ntest: all\r\n\techo\r\nclean:\r\n' }, 'make test'],
  [
    { 'pyproject.toml': '[tool.pytest.ini_options]\n[tool.ruff]\n', 'uv.lock': '' },
    'uv run pytest; uv run ruff check',
  ],
  [{ 'package.json': '{broken', 'go.mod': 'module a' }, 'go test ./...; go vet ./...'],
  [{ 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\""}}' }, undefined],
])('the checks of %j are %s', async (files, commands) => {
  expect(/manifests: (.*)/.exec(await firstSystem(createMachine(files)))?.[1]).toBe(commands);
});

test('a time limit is told at the start, and what is left once at each of three points', async () => {
  const secondsOfSteps = [100, 210, 10, 140, 100];
  const server = await modelServer(() => {
    const seconds = secondsOfSteps.shift();

    vi.setSystemTime(Date.now() + (seconds ?? 0) * 1000);

    return seconds ? { calls: [read(`f${secondsOfSteps.length}`)] } : DONE;
  });
  const chat = await openChat(createMachine(), server);

  vi.useFakeTimers({ toFake: ['Date'] });
  await chat.client.send(chat.id, { text: 'go', timeLimitMs: 600_000 });

  expect(server.requests[0]?.system).toContain('stopped after 10 minutes');
  expect(notesIn(server.requests.at(-1)).map((note) => /Time left.*?: (.*?)\./.exec(note)?.[1])).toEqual([
    '4 minutes',
    '140 s',
    '40 s',
  ]);
});

test.each([
  ['90s', '90 s'],
  ['0', undefined],
])('banana run --timeout %s tells the model %s', async (timeout, told) => {
  const server = await modelServer([DONE]);

  await createMachine().run(['run', '--timeout', timeout, ...serverFlags(server), '--prompt', 'Go.']);

  expect(/stopped after (.*?),/.exec(server.requests[0]?.system ?? 'stopped after no request,')?.[1]).toBe(
    told,
  );
});
