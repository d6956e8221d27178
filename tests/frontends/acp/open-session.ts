import { type EditorOptions, startEditor } from '../../support/acp.ts';
import { serverFlags } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';

interface Options extends EditorOptions {
  flags?: string[];
  files?: Record<string, string>;
}

export async function openSession(script: Script, { flags = [], files, ...options }: Options = {}) {
  const machine = createMachine(files);
  const server = await modelServer(script);
  const editor = await startEditor(machine, [...serverFlags(server), ...flags], options);

  return { machine, server, editor, session: await editor.open() };
}
