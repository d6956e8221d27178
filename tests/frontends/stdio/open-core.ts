import { serverFlags } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';
import { startCore } from '../../support/stdio.ts';

export const DONE = { text: 'Done.' };

type Options = Parameters<typeof startCore>[2] & { flags?: string[]; files?: Record<string, string> };

/** Starts the engine against a scripted model. */
export async function openCore(script: Script, { flags = [], files, ...options }: Options = {}) {
  const machine = createMachine(files);
  const server = await modelServer(script);

  return { machine, server, core: startCore(machine, [...serverFlags(server), ...flags], options) };
}
