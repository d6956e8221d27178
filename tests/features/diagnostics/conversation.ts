/** A chat in which a test chooses each step's calls, and reads the errors that the model was told of. */
import { expect } from 'vitest';
import { openChat } from '../../support/engine.ts';
import type { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';

export async function converse(
  machine: ReturnType<typeof createMachine>,
  options: Parameters<typeof openChat>[2] = {},
) {
  const replies: Reply[] = [];
  const server = await modelServer(() => replies.shift() ?? { text: 'Done.' });
  const chat = await openChat(machine, server, { yolo: true, trust: true, ...options });
  const heard = () => (server.requests.at(-1)?.messages ?? []).map(({ text }) => text);
  const errors = () => heard().flatMap((text) => text.match(/^\S+:\d+:\d+ .*$/gm) ?? []);

  async function step(...calls: NonNullable<Reply['calls']>) {
    replies.push({ calls });
    expect(await chat.send('Go on.')).toMatchObject({ outcome: 'done' });
  }

  /** On a loaded machine any answer can be late, so this takes turns until the servers have no more to say. */
  async function settle(timeout = 40_000) {
    await expect
      .poll(async () => (await chat.command('/diagnostics')).text, { timeout, interval: 50 })
      .not.toContain('checking');
    await chat.send('Anything else?');
    await expect
      .poll(async () => (await chat.command('/diagnostics')).text, { timeout, interval: 50 })
      .not.toContain('checking');
    await chat.send('Anything else?');
  }

  /** Every error that these calls lead to, in their results or later. */
  async function errorsAfter(...calls: NonNullable<Reply['calls']>) {
    const earlier = errors().length;

    await step(...calls);
    await settle();

    return errors().slice(earlier);
  }

  return { ...chat, server, replies, heard, errors, step, settle, errorsAfter };
}
