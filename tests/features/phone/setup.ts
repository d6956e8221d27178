import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shell } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';
import { pairPhone, savePairingOn } from '../../support/relay.ts';

export const DONE = { text: 'All done.' };

export const touches = (name: string) => ({ calls: [shell(`touch ${name}`)] });

/** A machine that is paired with a connected phone. `machineUrl` is the relay as the machine reaches it. */
export async function pairedMachine(relayUrl: string, files = {}, machineUrl = relayUrl) {
  const machine = createMachine(files);
  const paired = await pairPhone(relayUrl);

  savePairingOn(machine, { ...paired.onMachine, relayUrl: machineUrl });

  return {
    ...paired,
    machine,
    has: (name: string) => existsSync(join(machine.project, name)),
    open: async (script: Script, options = {}) => openChat(machine, await modelServer(script), options),
  };
}
