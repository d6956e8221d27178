import { expect } from 'vitest';
import { startEditor } from '../../../support/acp.ts';
import { serverFlags } from '../../../support/calls.ts';
import type { Driver } from './driver.ts';

export const acp: Driver = async ({ machine, server, resume, approves }) => {
  const editor = await startEditor(machine, serverFlags(server), {
    permit: approves === undefined ? undefined : () => (approves ? 'once' : 'deny'),
  });
  const session = await (resume ? editor.load(resume) : editor.open());
  let failures = '';

  return {
    history: session.text('user_message_chunk') + session.text(),
    asked: () => editor.permissions.map(({ toolCall }) => toolCall.title ?? ''),
    shown: () => session.text() + failures,
    send: (text) =>
      session.prompt(text).then(
        (reason) => (reason === 'cancelled' ? reason : 'done'),
        (error) => {
          failures += error.message;

          return 'failed';
        },
      ),
    cancel: session.cancel,
    async close() {
      expect(await editor.close()).toMatchObject({ code: 0 });

      return session.id;
    },
  };
};
