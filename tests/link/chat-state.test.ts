import { expect, test } from 'vitest';
import type { ChatStatus } from '../../src/protocol/chat.ts';
import { type ChatState, NO_CHAT, reduceChat } from '../../src/protocol/chat-state.ts';
import type { TurnEvent } from '../../src/protocol/events.ts';

const OPEN: ChatState = { ...NO_CHAT, status: { id: 'chat' } as ChatStatus };
const CALL: TurnEvent = {
  type: 'tool_start',
  call: { type: 'tool_call', id: 'call', name: 'execute_command', arguments: '{}' },
  display: { title: 'Run', subject: 'make' },
};

function after(events: TurnEvent[], state = OPEN, chatId = 'chat') {
  return events.reduce((earlier, event) => reduceChat(earlier, { ...event, chatId }), state);
}

test('a retry voids what has streamed, and a turn that ends on one has failed to connect', () => {
  const retrying = after([
    { type: 'text_delta', text: 'Half' },
    { type: 'retry', attempt: 1, reason: 'Overloaded.', delayMs: 0 },
  ]);

  expect(retrying).toMatchObject({ reply: { text: '' }, connection: 'retrying' });
  expect(after([{ type: 'turn_end', result: { outcome: 'interrupted' } }], retrying).connection).toBe(
    'failed',
  );
});

test('a running command keeps only the end of its output', () => {
  const output = (text: string): TurnEvent => ({ type: 'tool_output', callId: 'call', text });
  const [call] = after([CALL, output('a'.repeat(100_000)), output('the end')]).calls;

  expect(call?.output).toHaveLength(8000);
  expect(call?.output.endsWith('the end')).toBe(true);
});

test('a child is listed with its calls until its turn ends, and nothing later brings it back', () => {
  const child = (event: TurnEvent): TurnEvent => ({ type: 'child', childId: 'a', label: 'Explore', event });
  const working = after([child({ type: 'turn_start' }), child(CALL)]);
  const ended = child({ type: 'turn_end', result: { outcome: 'interrupted' } });

  expect(working).toMatchObject({ calls: [], children: [{ label: 'Explore', calls: [{ id: 'call' }] }] });
  expect(after([ended, child({ type: 'notice', level: 'info', text: 'Late.' })], working).children).toEqual(
    [],
  );
});

test("another chat's work changes nothing", () => {
  expect(after([{ type: 'turn_start' }, CALL], OPEN, 'other')).toBe(OPEN);
});
