import { expect, onTestFinished, test, vi } from 'vitest';
import { createBanana } from '../../src/features/index.ts';
import { diagnosticPrinter, openHeadlessChat } from '../../src/frontends/headless.ts';
import { Deadlines } from '../../src/frontends/run/deadlines.ts';
import type { TurnEvent } from '../../src/protocol/events.ts';
import { createMachine } from '../support/machine.ts';

const fromChild = (event: TurnEvent): TurnEvent => ({
  type: 'child',
  childId: '1',
  label: 'Attempt 1',
  event,
});

function captureStderr() {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);

  onTestFinished(() => write.mockRestore());

  return () => write.mock.calls.map(([text]) => text).join('');
}

test("a child's notices and retries reach stderr under its name", () => {
  const stderr = captureStderr();
  const print = diagnosticPrinter();

  print(fromChild({ type: 'notice', level: 'warning', text: 'Cut off.' }));
  print(fromChild({ type: 'retry', attempt: 1, reason: 'Overloaded.', delayMs: 1500 }));

  expect(stderr()).toBe('banana: Attempt 1: Cut off.\nbanana: Attempt 1: Overloaded. Trying again in 2 s.\n');
});

test('a question that comes before the chat is open is dismissed', async () => {
  const stderr = captureStderr();
  const { env, project: cwd, home } = createMachine();
  const client = createBanana({ host: { env, cwd, home }, interactive: true, choice: {} });

  onTestFinished(() => client.close());

  await expect(openHeadlessChat(client, undefined)).rejects.toThrow('No model is set up');
  expect(stderr()).toContain('this question is dismissed');
});

test('while a sub-agent works, only the limit for the turn runs out', () => {
  const reasons: string[] = [];
  const limits = { timeout: 1000, idleAbort: 10, thinkingAbort: 10 };
  const deadlines = new Deadlines(limits, '--timeout', ({ reason }) => reasons.push(reason));

  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  deadlines.observe({ type: 'turn_start' });
  deadlines.observe({
    type: 'tool_start',
    call: { type: 'tool_call', id: '1', name: 'delegate_task', arguments: '{}' },
    display: { title: 'Delegate Task', subject: '' },
  });
  deadlines.observe(fromChild({ type: 'turn_start' }));
  vi.advanceTimersByTime(1000);

  expect(reasons).toEqual(['timeout']);
});

test("the time of a compaction is not the model's, whose clock goes on from where it stopped", () => {
  const reasons: string[] = [];
  const limits = { timeout: 0, idleAbort: 100, thinkingAbort: 100 };
  const deadlines = new Deadlines(limits, '--timeout', ({ reason }) => reasons.push(reason));

  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  deadlines.observe({ type: 'turn_start' });
  vi.advanceTimersByTime(60);
  deadlines.observe({ type: 'progress', progress: { label: 'Summarising' } });
  vi.advanceTimersByTime(5000);
  deadlines.observe({ type: 'progress', progress: null });
  vi.advanceTimersByTime(39);
  expect(reasons).toEqual([]);

  vi.advanceTimersByTime(1);
  expect(reasons).toEqual(['idle_abort']);
});
