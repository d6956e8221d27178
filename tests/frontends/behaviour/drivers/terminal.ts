import { expect } from 'vitest';
import { serverFlags } from '../../../support/calls.ts';
import { KEYS, startTerminal } from '../../../support/terminal.ts';
import { idleAfter, TAKES_KEYS } from '../../tui/open-chat.ts';
import type { Driver } from './driver.ts';

export const terminalChat: Driver = async ({ machine, server, resume, approves }) => {
  const terminal = startTerminal(machine, [...serverFlags(server), ...(resume ? ['--resume', resume] : [])], {
    columns: 200,
  });
  const asked: string[] = [];

  await terminal.waitFor('MODE');

  return {
    history: resume ? terminal.text() : '',
    asked: () => asked,
    shown: terminal.text,
    async send(text) {
      const afterEcho = () => terminal.text().split(`› ${text}`)[1] ?? '';
      const isOver = () => idleAfter('\\S').test(afterEcho());
      const isAsking = () => terminal.screen().includes(TAKES_KEYS);

      terminal.send(text);

      for (;;) {
        await expect.poll(() => isOver() || isAsking() || terminal.text()).toBe(true);

        if (isOver()) {
          return /^! Interrupted/m.test(afterEcho())
            ? 'cancelled'
            : /^✗ .*\d{3}/m.test(afterEcho())
              ? 'failed'
              : 'done';
        }

        asked.push(/^.*Allow .*\?/m.exec(terminal.screen())?.[0] ?? terminal.screen());

        if (approves) {
          terminal.type('y');
        } else if (approves === false) {
          terminal.type('n');
          terminal.send('');
        }

        await expect.poll(isAsking).toBe(false);
      }
    },
    cancel: () => terminal.type(KEYS.escape),
    async close() {
      terminal.send('/exit');
      expect(await terminal.exit()).toEqual({ code: 0, restored: true });

      return /^banana --resume (\S+)$/m.exec(terminal.text())?.[1] ?? '';
    },
  };
};
