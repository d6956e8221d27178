import { expect, onTestFinished, test, vi } from 'vitest';
import { read } from '../../support/calls.ts';
import type { Script } from '../../support/model-server/index.ts';
import { idleAfter, openChat, runs, TAKES_KEYS } from './open-chat.ts';
import { DONE, ends, starts, startTurn } from './played-turn.ts';

const ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/;

function looks(title: string, subject: string, text = 'one\ntwo', isError = false) {
  return [starts(subject, { title, subject }), ends(subject, text, { title, subject }, isError)];
}

test('a run of reads grows as one line, is printed once, and expands call by call', () => {
  const { conversation, play, printed, live } = startTurn();

  play(...looks('Read File', 'a.ts'));
  expect(live()).toContain('● Read a.ts · 2 lines');

  play({ type: 'step_start' }, ...looks('Read File', 'b.ts'), ...looks('List Directory', 'src', 'x\ny\nz'));
  expect([printed(), live()]).toEqual(['', expect.stringContaining('● Read a.ts, b.ts · List src\n')]);

  play({ type: 'text_delta', text: 'Seen.' }, DONE);
  expect([printed(), live()]).toEqual(['\n● Read a.ts, b.ts · List src\n\n  Seen.', '']);

  conversation.expand();
  expect(printed()).toMatch(/● Read a\.ts · 2 lines\n● Read b\.ts · 2 lines\n● List src · 3 lines$/);
  conversation.expand();
  expect(printed()).toMatch(/● List src\n {2}│ x\n {2}│ y\n {2}│ z\n/);
});

test('a read that fails is never folded away, and keeps its place', () => {
  const { play, printed } = startTurn();

  play(
    ...looks('Read File', 'a.ts'),
    ...looks('Read File', 'gone.ts', 'No such file.', true),
    ...looks('Read File', 'b.ts'),
    DONE,
  );

  expect(printed()).toBe(
    '\n● Read a.ts · 2 lines\n\n● Read gone.ts\n  ✗ No such file.\n\n● Read b.ts · 2 lines',
  );
});

test('a long run names what fits, and counts the rest', () => {
  const { play, printed } = startTurn(40);

  play(...Array.from({ length: 30 }, (_, index) => looks('Read File', `file-${index}.ts`)).flat(), DONE);

  expect(printed()).toBe('\n● Read file-0.ts, file-1.ts +28');
});

test('the timer counts from when the call began to run, not from the turn or the question', () => {
  const display = { title: 'Execute Command', subject: 'make', command: 'make' };

  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());

  const { play, printed, live } = startTurn();

  vi.advanceTimersByTime(100_000);
  play(starts('1', display));
  vi.advanceTimersByTime(30_000);
  play({ type: 'tool_running', callId: '1', startedAt: Date.now() });
  vi.advanceTimersByTime(12_000);
  expect(live()).toMatch(/Running\W+12s ·/);

  play(ends('1', 'Exit code 0', display), { type: 'step_start' });
  expect(printed()).toBe('\n● Run make\n  ✓ Exit code 0 · 12s');
  expect(live()).toMatch(/Waiting for the model\W+0s ·/);
});

test('a long command is printed once, from its approval to its end', async () => {
  const command = `echo ${'word '.repeat(30)}| wc -w > "$(echo counted)"`;
  const { terminal } = await openChat([runs(command), { text: 'Over.' }]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  expect(terminal.count('echo word')).toBe(1);

  terminal.type('y');
  await terminal.waitFor(/✓ Exit code 0.*Over\./s);
  expect(terminal.count('echo word')).toBe(1);
});

const WAITS = { timeout_ms: 1 };
const JOB_STEPS: [string, object][] = [
  ['wait_for', WAITS],
  ['wait_for', WAITS],
  ['wait_for', { timeout_ms: 2 }],
  ['terminate_terminal_session', {}],
];

const followsJob: Script = ({ messages }) => {
  const results = messages.filter(({ role }) => role === 'tool');
  const [name, args] = JOB_STEPS[results.length - 1] ?? [];
  const sessionId = ID.exec(results[0]?.text ?? '')?.[0];

  if (results.length === 0) {
    return { calls: [{ name: 'execute_command', args: { command: 'sleep 600', background: true } }] };
  }

  return name ? { calls: [{ name, args: { ...args, sessionId } }] } : { text: 'Over.' };
};

test("polls fold into one line, and a job's id is never shown", async () => {
  const { terminal, server } = await openChat(followsJob, { args: ['--yolo'] });

  terminal.send('go');
  await terminal.waitFor(idleAfter('Over.'));

  expect(terminal.text()).toMatch(/Still running\n\n● Wait for sleep 600 ×3\n\n● Stop sleep 600\n/);
  expect(server.requests.at(-1)?.raw).toMatch(ID);
  expect(terminal.output()).not.toMatch(ID);
});

test('plain mode folds reads too', async () => {
  const { terminal } = await openChat([{ calls: [read('a'), read('b')] }, { text: 'Over.' }], {
    files: { a: 'one', b: 'two' },
    env: { BANANA_PLAIN: '1' },
    ready: 'Mode: agent.',
  });

  terminal.send('go');

  await terminal.waitFor('interrupts.\nDone: Read a, b\nBanana: Over.');
});
