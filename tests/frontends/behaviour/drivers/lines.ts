/** `banana run` and `banana core`, which write the same lines. */
import { expect } from 'vitest';
import { parseLines, serverFlags } from '../../../support/calls.ts';
import { startCore } from '../../../support/stdio.ts';
import type { Driver, Ending } from './driver.ts';

const RUN_ENDINGS: Record<number, Ending> = { 0: 'done', 3: 'failed', 130: 'cancelled' };

function reading(lines: () => ReturnType<typeof parseLines>) {
  const dataOf = (...types: string[]) =>
    lines().flatMap(({ type, data }) => (types.includes(type) ? data : []));

  return {
    asked: () => dataOf('approval_needed').map(({ description }) => description),
    shown: () =>
      dataOf('content_delta', 'error')
        .map(({ content, message }) => content ?? message)
        .join(''),
  };
}

/** Each turn is a process, which resumes the chat of the last. */
export const run: Driver = async ({ machine, server, resume, approves = false }) => {
  const runs: ReturnType<typeof machine.start>[] = [];
  const lines = () => runs.flatMap(({ output }) => parseLines(output.stdout));
  const chatId = () => lines().findLast(({ session_id }) => session_id)?.session_id ?? resume;

  return {
    ...reading(lines),
    history: '',
    async send(text) {
      const flags = [
        ...serverFlags(server),
        `--auto-approve=${approves}`,
        ...(chatId() ? ['--resume', chatId()] : []),
      ];
      const program = machine.start(['run', '--prompt', text, ...flags]);

      runs.push(program);

      const { code, stderr } = await program.finished;

      return RUN_ENDINGS[code ?? -1] ?? expect.unreachable(`It exited with ${code}: ${stderr}`);
    },
    cancel: () => runs.at(-1)?.child.kill('SIGINT'),
    close: async () => chatId(),
  };
};

export const stdio: Driver = async ({ machine, server, resume, approves }) => {
  const core = startCore(machine, serverFlags(server), { approve: approves });
  const chatId = () => core.events().findLast(({ session_id }) => session_id)?.session_id ?? resume;

  return {
    ...reading(core.events),
    history: resume
      ? JSON.stringify((await core.request('session.load', { session_id: resume })).result)
      : '',
    async send(text) {
      const { error } = await core.turn(text, { session_id: chatId() });

      return error ? (error.code === 'interrupted' ? 'cancelled' : 'failed') : 'done';
    },
    cancel: () => core.request('chat.cancel', { session_id: chatId() }),
    async close() {
      expect(await core.close()).toMatchObject({ code: 0 });

      return chatId();
    },
  };
};
