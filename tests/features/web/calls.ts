import { resultsSent, serverFlags } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { ScriptedCall } from '../../support/model-server/script.ts';

const DONE = { text: 'Done.' };

/** Makes the calls through the engine in this process. HTML needs `callInProgram`, since its thread loads a chunk. */
export async function callInChat(
  calls: ScriptedCall[],
  config = {},
  options: Parameters<typeof openChat>[2] = {},
) {
  const machine = createMachine();
  const server = await modelServer([{ calls }, DONE]);

  machine.configure(config);

  const chat = await openChat(machine, server, options);

  return { ...chat, outcome: await chat.send('go'), results: resultsSent(server), server };
}

export async function callInProgram(calls: ScriptedCall[], machine = createMachine(), env = {}) {
  const server = await modelServer([{ calls }, DONE]);
  const { code, stderr } = await machine.run(['-p', 'go', '--yolo', ...serverFlags(server)], { env });

  if (code !== 0) {
    throw new Error(`The program exited with ${code}: ${stderr}`);
  }

  return resultsSent(server);
}
