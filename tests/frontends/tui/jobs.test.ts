import { expect, test } from 'vitest';
import { idleAfter, openChat, runs } from './open-chat.ts';

const CTRL_B = '\x02';
const until = (name: string) => runs(`echo ${name}; until [ -e ${name} ]; do sleep 0.05; done`);

test('Ctrl+B makes a job, whose end starts a turn that can be steered', async () => {
  const script = [until('built'), { text: 'Waiting.' }, until('second'), { text: 'Noted.' }];
  const { terminal, server, machine } = await openChat(script, { args: ['--yolo'] });

  terminal.send('go');
  await terminal.waitFor(/│ built[\s\S]*Ctrl\+B background/);
  terminal.type(CTRL_B);
  await terminal.waitFor(idleAfter('Waiting.'));
  await terminal.waitFor(/MODE.*1 job/);

  machine.write({ built: '' });
  await terminal.waitFor(/Job 1 ended[\s\S]*│ second/);
  terminal.send('/jobs');
  await terminal.waitFor('1  exit code 0');

  terminal.type('use abs');
  terminal.type(CTRL_B.repeat(3));
  terminal.send('t');
  await terminal.waitFor('Queued: use tabs');
  machine.write({ second: '' });
  await terminal.waitFor(idleAfter('› use tabs\n  ↳ sent during the turn\n\n  Noted.'));

  expect(server.requests).toHaveLength(4);
  expect(terminal.count('1 job')).toBe(0);
});
