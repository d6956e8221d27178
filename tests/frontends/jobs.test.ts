/** `/jobs` in the front ends that have no slash commands. */
import { expect, test } from 'vitest';
import { startLibrary } from '../support/library.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { serveInProcess } from './api/in-process.ts';
import { DONE, openCore } from './stdio/open-core.ts';

const SCRIPT = [
  { calls: [{ name: 'execute_command', args: { command: 'sleep 300', background: true } }] },
  DONE,
];

async function listAndStop(jobs) {
  expect((await jobs()).jobs).toMatchObject([{ number: 1, command: 'sleep 300', state: 'running' }]);
  expect(await jobs('stop 1')).toMatchObject({
    text: 'Stopped job 1: sleep 300',
    jobs: [{ state: 'stopped' }],
  });
}

test('a client of the API lists and stops a job', async () => {
  const client = await (await serveInProcess(SCRIPT, { config: { autoTitle: false } })).connect();

  await client.chat('go', () => ({ allowed: true }));
  await listAndStop((argument) => client.request({ type: 'jobs', argument }));
});

test('a client on stdio lists and stops a job', async () => {
  const { core } = await openCore(SCRIPT, { approve: true });

  await core.request('chat.start', { session_id: 's', message: 'go' });
  await expect.poll(() => core.events('done')).toHaveLength(1);
  await listAndStop(
    async (argument) => (await core.request('chat.jobs', { session_id: 's', argument })).result,
  );
});

test('a user of the library lists and stops a job', async () => {
  const engine = await startLibrary(createMachine(), await modelServer(SCRIPT), { yolo: true });
  const chat = await engine.openChat();

  await chat.send('go');
  await listAndStop(chat.jobs);
});
