import { expect, test } from 'vitest';
import { serverFlags } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

test.runIf(process.platform === 'linux')('--sandbox refuses to start where there is no sandbox', async () => {
  const machine = createMachine();
  const server = await modelServer([{ text: 'Hello.' }]);
  const result = await machine.run(['-p', 'hi', '--sandbox', ...serverFlags(server)], {
    env: { PATH: machine.home },
  });

  expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/--sandbox.*bubblewrap/) });
  expect(server.requests).toEqual([]);
});
