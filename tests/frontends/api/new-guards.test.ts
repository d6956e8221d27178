import { expect, test } from 'vitest';
import { startApi } from '../../support/api.ts';
import { read, serverFlags } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';

test('a protected path and a cap that are set during a chat hold in that chat', async () => {
  const machine = createMachine({ 'private.txt': 'PRIVATE' });
  const server = await modelServer([{ text: 'Hello.' }, { calls: [read('private.txt')] }, { text: 'No.' }]);

  machine.configure({ models: { 'llm-server/scripted': { price: { input: 1000, output: 1000 } } } });

  const socket = await (await startApi(machine, serverFlags(server))).connect();
  const { sessionId } = await socket.chat('first words');

  await socket.request({
    type: 'update_config',
    config: { permissions: { protectedPaths: ['private.txt'] } },
  });

  expect(await socket.chat('read it')).toMatchObject({ type: 'done', sessionId });
  expect(server.requests.at(-1)?.raw.match(/first words|PRIVATE/g)).toEqual(['first words']);

  await socket.request({ type: 'update_config', config: { maxCost: 0.01 } });

  expect(await socket.chat('more')).toMatchObject({ type: 'error', message: expect.stringContaining('cap') });
});
