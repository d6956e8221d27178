/** `banana run`, with a model that makes the given calls one reply at a time. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { resultsSent, serverFlags } from '../support/calls.ts';
import type { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

export const terminal = (command: string) => ({ name: 'execute_command_in_terminal', args: { command } });

export async function runCalls(
  machine: ReturnType<typeof createMachine>,
  calls: { name: string; args: object }[],
  flags: string[] = [],
) {
  const server = await modelServer([...calls.map((call) => ({ calls: [call] })), { text: 'Done.' }]);
  const prompt = flags.includes('--prompt') ? [] : ['--prompt', 'Go'];
  const ended = await machine.run(['run', ...prompt, ...serverFlags(server), ...flags]);

  return {
    ...ended,
    server,
    results: resultsSent(server),
    sent: JSON.stringify(server.requests.map(({ messages }) => messages)),
    has: (name: string) => existsSync(join(machine.project, name)),
  };
}
