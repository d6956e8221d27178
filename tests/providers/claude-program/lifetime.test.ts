import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { isRunning } from '../../support/processes.ts';
import { fakeProgram, LOOK, TOOLS, user } from './program.ts';

type Program = ReturnType<typeof fakeProgram>;

const ADAPTER = new URL('../../../src/providers/claude-program/adapter.ts', import.meta.url).href;

const expectEnded = (program: Program) => expect.poll(() => program.pids().map(isRunning)).toEqual([false]);

/** Makes one request from a Node process of its own, which does nothing to clean up. */
function startHost({ providerHost }: Program) {
  const source = `
    const { createAdapter } = await import(${JSON.stringify(ADAPTER)});
    const { signal } = new AbortController();
    const providerHost = { ...${JSON.stringify(providerHost)}, lifetime: signal };
    const provider = createAdapter({ vendor: { id: 'claude-cli' }, model: 'opus', providerHost });
    const request = ${JSON.stringify({ system: '', tools: TOOLS, messages: [user('Go.')] })};

    for await (const event of provider(request, signal)) console.log(event.type);`;
  const host = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', source], {
    env: { HOME: providerHost.home },
    stdio: ['ignore', 'pipe', 'inherit'],
  });

  onTestFinished(() => void host.kill('SIGKILL'));

  return host;
}

test.each(['the request', 'the lifetime'])('aborting %s ends a reply and its process', async (which) => {
  const program = fakeProgram([{ text: 'Half', stalls: true }]);
  const request = new AbortController();
  const events = program.stream({ messages: [user('Go.')] }, request.signal)[Symbol.asyncIterator]();
  const reason = new Error('Stopped.');

  await events.next();

  const next = events.next();

  (which === 'the request' ? request : program.lifetime).abort(reason);

  await expect(next).rejects.toBe(reason);
  await expectEnded(program);
});

test('a reader that walks away ends the process', async () => {
  const program = fakeProgram([{ text: 'Half', stalls: true }]);

  for await (const _ of program.stream({ messages: [user('Go.')] })) {
    break;
  }

  await expectEnded(program);
});

test('an interrupt while calls are held ends the process, even one that ignores the polite signal', async () => {
  const program = fakeProgram([LOOK], { quirks: { ignoresTermination: true } });
  const turn = new AbortController();

  await program.say('Go.', turn.signal);
  turn.abort();

  await expectEnded(program);
});

test("an idle process outlasts its turn's signal, but not the lifetime", async () => {
  const program = fakeProgram([{ text: 'One.' }, { text: 'Two.' }]);
  const turn = new AbortController();

  await program.say('First.', turn.signal);
  turn.abort();
  await program.say('Second.');
  program.lifetime.abort();

  await expectEnded(program);
});

test('the process of a request without tools is not kept', async () => {
  const program = fakeProgram([{ text: 'Safe.' }]);

  await program.ask({ tools: [], messages: [user('ls?')] });

  await expectEnded(program);
});

test.each([
  ['is idle', { text: 'Hi.' }],
  ['holds a call', LOOK],
])('a process that %s does not keep Node running, and ends with it', async (_, reply) => {
  const program = fakeProgram([reply]);
  const host = startHost(program);
  const output = host.stdout.toArray();

  await expect.poll(() => host.exitCode, { timeout: 40_000 }).toBe(0);
  expect((await output).join('')).toMatch(/finish\n$/);
  await expectEnded(program);
});

test('the process does not linger after we are killed', async () => {
  const program = fakeProgram([{ text: 'Half', stalls: true }]);
  const host = startHost(program);

  await once(host.stdout, 'data');
  host.kill('SIGKILL');

  await expectEnded(program);
});
