/** A machine, a model that makes the calls it is handed, and a chat between them. */
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Reply } from '../support/model-server/index.ts';

type Files = Record<string, string | Uint8Array>;

/** `own` are files of the config directory. */
export async function setUp(files: Files = {}, own: Files = {}) {
  const machine = createMachine(files);
  const replies: Reply[] = [];
  const server = await modelServer(() => replies.shift() ?? { text: 'Done.' });
  const last = () => server.requests.at(-1);

  writeFiles(machine.configDirectory, { 'config.json': '{"autoTitle": false}', ...own });

  return {
    machine,
    server,
    replies,
    open: (options: Parameters<typeof openChat>[2] = {}) => openChat(machine, server, options),
    system: () => last()?.system ?? '',
    tools: () => last()?.toolNames ?? [],
    notes: () => (last()?.messages ?? []).flatMap(({ text }) => text.match(/<note>.*?<\/note>/gs) ?? []),
  };
}
