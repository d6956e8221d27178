/** A chat whose turns run given commands, and the requests that the screen of `/diff` makes. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shell } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import type { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';

/** `line 1` and so on, with the numbered lines replaced. */
export function lines(count: number, changed: Record<number, string> = {}, ending = '\n') {
  return Array.from({ length: count }, (_, at) => (changed[at + 1] ?? `line ${at + 1}`) + ending).join('');
}

export async function stage(
  machine: ReturnType<typeof createMachine>,
  options: Parameters<typeof openChat>[2] = {},
) {
  const replies: Reply[] = [];
  const server = await modelServer(() => replies.shift() ?? { text: 'Done.' });
  const chat = await openChat(machine, server, {
    yolo: true,
    answer: ({ kind }) => (kind === 'confirm' ? true : undefined),
    ...options,
  });
  const { client } = chat;

  async function turn(message: string, command: string) {
    replies.push({ calls: [shell(command)] });
    await chat.send(message);
  }

  /** A turn that gives these files exactly these bytes. */
  function writes(message: string, files: Record<string, string | Buffer>) {
    const commands = Object.entries(files).map(
      ([name, bytes]) => `printf %s '${Buffer.from(bytes).toString('base64')}' | base64 -d > '${name}'`,
    );

    return turn(message, commands.join(' && '));
  }

  async function open(target = '') {
    const changes = await client.request('changes.open', { chatId: chat.id, target });
    const { id, files } = changes;
    const fileOf = (path: string) => files.findIndex((file) => file.path === path);

    return {
      ...changes,
      paths: files.map(({ path }) => path),
      hunks: (path: string) => client.request('changes.hunks', { id, file: fileOf(path) }),
      revert: (path: string, hunk = 0) => client.request('changes.revert', { id, file: fileOf(path), hunk }),
      putBack: (path: string, hunk = 0) =>
        client.request('changes.putBack', { id, file: fileOf(path), hunk }),
    };
  }

  return {
    ...chat,
    server,
    turn,
    writes,
    open,
    bytes: (name: string) => readFileSync(join(machine.project, name)),
  };
}
