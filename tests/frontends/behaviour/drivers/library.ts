import { startLibrary } from '../../../support/library.ts';
import type { Driver } from './driver.ts';

export const library: Driver = async ({ machine, server, resume, approves }) => {
  const asked: string[] = [];
  const engine = await startLibrary(machine, server, {
    approve({ call }) {
      asked.push(call.subject);

      return approves ?? new Promise(() => {});
    },
  });
  const chat = await engine.openChat({ resume });
  let turn = new AbortController();
  let shown = '';

  return {
    history: chat.history.map(({ text }) => text).join('\n'),
    asked: () => asked,
    shown: () => shown,
    async send(text) {
      turn = new AbortController();

      const result = await chat.send(text, {
        signal: turn.signal,
        onEvent(event) {
          shown += event.type === 'text' ? event.text : '';
        },
      });

      shown += result.outcome === 'failed' ? result.failure.message : '';

      return result.outcome === 'interrupted' ? 'cancelled' : result.outcome;
    },
    cancel: () => turn.abort(),
    close: () => engine.close().then(() => chat.id),
  };
};
