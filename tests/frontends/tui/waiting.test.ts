import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { BINARY } from '../../support/machine.ts';
import { idleAfter, openChat, runs } from './open-chat.ts';

/** A spinner alone would wake the program fifteen times in this long. */
const WATCH_MS = 1500;

/** The binary's runtime wakes about once a second by itself. */
const IDLE_WAKINGS = BINARY ? 2 : 0;

test('a model that stays silent is waited for in plain sight, for as long as the setting says', async () => {
  const { terminal, server } = await openChat([{ stall: 'before_headers' }, { text: 'At last.' }], {
    config: { providers: { 'llm-server': { silenceTimeoutSeconds: 4 } } },
  });

  terminal.send('go');
  await terminal.waitFor(/… [1-9]\d*s · Esc to interrupt/);
  await terminal.waitFor(idleAfter('At last.'));

  expect(server.requests).toHaveLength(2);
});

test.runIf(process.platform === 'linux')(
  'after a turn with a command, an idle chat stops waking up',
  async () => {
    const { terminal } = await openChat([runs('touch made'), { text: 'Done.' }], { args: ['--yolo'] });
    const status = () => readFileSync(`/proc/${terminal.pid()}/status`, 'utf8');
    const wakings = () => Number(/^voluntary_ctxt_switches:\s*(\d+)/m.exec(status())?.[1]);

    async function activity() {
      const before = [wakings(), terminal.output().length];

      await sleep(WATCH_MS);

      return { wakings: wakings() - before[0], written: terminal.output().length - before[1] };
    }

    terminal.send('go');
    await terminal.waitFor(/made[\s\S]*Describe a task/);

    await expect.poll(activity).toSatisfy(({ wakings, written }) => wakings <= IDLE_WAKINGS && written === 0);
    expect(terminal.text()).toContain('Done.');
  },
);
