import { expect } from 'vitest';
import { parseLines, resultsSent, serverFlags, shell } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { sandboxTest as test } from './sandbox-project.ts';

for (const { flags, isSeen } of [
  { flags: [], isSeen: true },
  { flags: ['--sandbox'], isSeen: false },
]) {
  test(`a chat's socket and token are ${isSeen ? 'there for an unconfined command' : 'hidden from a sandboxed command'}`, async () => {
    const machine = createMachine({
      'look.sh': 'sleep 1; ls ~/.config/banana-code/chats/.open; echo looked',
    });
    const server = await modelServer([{ calls: [shell('sh look.sh')] }, { text: 'Done.' }]);
    const { stdout } = await machine.run([
      'run',
      '--background',
      '--prompt',
      'Look',
      ...serverFlags(server),
      ...flags,
    ]);

    try {
      await expect.poll(() => resultsSent(server)[0]).toContain('looked');
      expect(/\.sock|\.json/.test(resultsSent(server)[0] ?? '')).toBe(isSeen);
    } finally {
      await machine.run(['stop', parseLines(stdout)[0].data.session_id]);
    }
  });
}
