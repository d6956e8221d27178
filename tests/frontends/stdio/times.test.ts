import { expect, test } from 'vitest';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { startCore } from '../../support/stdio.ts';

test('session.load gives each message its own time, after a rewind too', async () => {
  const machine = createMachine();
  const dayOf = (day: number) => `2025-01-0${day}T00:00:00.000Z`;
  const said = (text: string) => ({
    type: 'message',
    message: { role: 'user', content: [{ type: 'text', text }] },
  });
  const entries = [said('a'), said('b'), { type: 'rewind', turn: 2 }, said('c')];

  writeFiles(machine.configDirectory, {
    'chats/old.jsonl': entries
      .map((entry, index) => `${JSON.stringify({ ...entry, at: dayOf(index + 1) })}\n`)
      .join(''),
  });

  expect(
    (await startCore(machine, []).request('session.load', { session_id: 'old' })).result.messages,
  ).toMatchObject([
    { content: 'a', created_at: dayOf(1) },
    { content: 'c', created_at: dayOf(4) },
  ]);
});
