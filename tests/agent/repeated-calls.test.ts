import { expect, test } from 'vitest';
import { parseLines, read, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const FILES = { 'a.txt': 'a', 'b.txt': 'b', 'c.txt': 'c' };
const DONE = { text: 'Done.' };
const WARNING = 'You are repeating yourself';

const steps = (count: number, callAt: (index: number) => object) =>
  Array.from({ length: count }, (_, index) => ({ calls: [callAt(index)] }));
const cycle = (count: number, ...calls: object[]) => steps(count, (index) => calls[index % calls.length]);

async function play(script) {
  const server = await modelServer([...script, DONE]);
  const chat = await openChat(createMachine(FILES), server, { yolo: true });
  const result = await chat.send('go');

  return {
    result,
    chat,
    requests: server.requests.length,
    isWarned: server.requests.at(-1).raw.includes(WARNING),
  };
}

test('the same read 40 times is warned of after 4, and ends a run with exit 3 after 8', async () => {
  const server = await modelServer([...cycle(40, read('a.txt')), DONE]);
  const flags = ['--llm-url', server.url, '--model', 'scripted'];
  const { code, stdout } = await createMachine(FILES).start(['run', '--prompt', 'go', ...flags]).finished;

  expect(code).toBe(3);
  expect(parseLines(stdout).find(({ type }) => type === 'error').data.code).toBe('loop');
  expect(server.requests.findIndex(({ raw }) => raw.includes(WARNING))).toBe(4);
  expect(server.requests).toHaveLength(8);
});

test.each([
  ['three reads in a cycle', cycle(40, read('a.txt'), read('b.txt'), read('c.txt'))],
  ['an edit that is made and taken back', cycle(40, write('new.txt', 'x'), write('new.txt', 'y'))],
  ['a command whose timing alone differs', cycle(40, shell('echo "passed in $RANDOM ms"'))],
  ['a command that only mentions waiting', cycle(40, shell('echo sleep.js watch.js'))],
  ['the same batch', Array(40).fill({ calls: [read('a.txt'), read('b.txt')] })],
])('%s is a loop', async (_, script) => {
  const { result, requests, isWarned } = await play(script);

  expect(result).toMatchObject({ outcome: 'failed', failure: { code: 'loop' } });
  expect(isWarned).toBe(true);
  expect(requests).toBeLessThan(25);
});

test('a model that heeds the warning goes on, even after a whole batch of one call', async () => {
  const { result, chat } = await play([{ calls: Array(12).fill(read('a.txt')) }, ...cycle(3, read('b.txt'))]);

  expect(result.outcome).toBe('done');
  expect(chat.notices).toEqual([expect.stringContaining('same read_file call 4 times')]);
});

test.each([
  ['polling', cycle(12, shell('sleep 0.01; echo pending'))],
  ['polling that fails until the server is up', cycle(12, shell('sleep 0.01; echo refused; exit 7'))],
  ['polling with the wait in a call of its own', cycle(24, shell('sleep 0.01'), read('a.txt'))],
  ['a command whose result moves on', cycle(12, shell('echo x >> count; wc -l < count'))],
  [
    'testing after each edit',
    steps(24, (index) => (index % 2 ? shell('echo passed') : write('new.txt', `${index}`))),
  ],
])('%s is no loop', async (_, script) => {
  expect(await play(script)).toMatchObject({ result: { outcome: 'done' }, isWarned: false });
});

test('polling a quiet terminal is no loop', async () => {
  let polls = 0;
  const server = await modelServer(({ raw }) => {
    const sessionId = /sessionId: ([\w-]+)/.exec(raw)?.[1];

    if (!sessionId) {
      return { calls: [{ name: 'execute_command_in_terminal', args: { command: 'cat' } }] };
    }

    return polls++ < 4 ? { calls: [{ name: 'send_to_terminal', args: { sessionId, input: '' } }] } : DONE;
  });
  const chat = await openChat(createMachine(), server, { yolo: true });

  expect((await chat.send('go')).outcome).toBe('done');
  expect(server.requests.at(-1).messages.filter(({ text }) => text.includes('No new output'))).toHaveLength(
    5,
  );
  expect(server.requests.at(-1).raw).not.toContain(WARNING);
});
