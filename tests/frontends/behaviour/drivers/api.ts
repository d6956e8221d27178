import { type Frame, startApi } from '../../../support/api.ts';
import { serverFlags } from '../../../support/calls.ts';
import type { Driver } from './driver.ts';

export const api: Driver = async ({ machine, server, resume, approves }) => {
  const program = await startApi(machine, serverFlags(server));
  const client = await program.connect();
  const fields = (pick: (frame: Frame) => string | false) =>
    client.frames.flatMap((frame) => pick(frame) || []);

  if (resume) {
    client.send({ type: 'load_session', sessionId: resume });
  }

  return {
    history: resume ? JSON.stringify((await client.until('session_loaded')).messages) : '',
    asked: () => fields(({ type, details }) => type === 'permission_requested' && details),
    shown: () =>
      fields(({ type, content, message }) => (type === 'chunk' ? content : type === 'error' && message)).join(
        '',
      ),
    async send(text) {
      if (approves === undefined) {
        client.send({ type: 'chat', text });
      }

      const last = await (approves === undefined
        ? client.until('done')
        : client.chat(text, () => ({ allowed: approves })));

      return last.type === 'error' ? 'failed' : last.cancelled ? 'cancelled' : 'done';
    },
    cancel: () => client.send({ type: 'cancel' }),
    async close() {
      program.child.kill('SIGTERM');
      await program.finished;

      return fields(({ sessionId }) => sessionId).at(-1) ?? '';
    },
  };
};
