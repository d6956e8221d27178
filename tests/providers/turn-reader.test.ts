import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Message } from '../../src/protocol/messages.ts';
import { createTurnReader } from '../../src/providers/history.ts';
import type { Connection } from '../../src/providers/provider.ts';

const origin = { provider: 'llm-server', model: 'scripted' };
const connection = { vendor: { id: origin.provider }, model: origin.model } as Connection;

const message = fc
  .tuple(fc.constantFrom('user', 'assistant', 'tool'), fc.constantFrom('', ' ', 'one', 'two'))
  .map(([role, text]): Message => {
    const content = [{ type: 'text' as const, text }];

    return {
      user: { role: 'user', content },
      assistant: { role: 'assistant', content, origin, stop: 'end' },
      tool: { role: 'tool', content, callId: 'call', name: 'read_file', isError: false },
    }[role] as Message;
  });

test('a history that grows or is cut back in place reads as it would afresh', () => {
  const change = fc.record({
    dropped: fc.constantFrom(0, 0, 0, 1, 3),
    added: fc.array(message, { maxLength: 3 }),
  });

  fc.assert(
    fc.property(fc.array(change), (changes) => {
      const read = createTurnReader({ connection, seesImages: true });
      const messages: Message[] = [];

      for (const { dropped, added } of changes) {
        messages.splice(Math.max(0, messages.length - dropped), dropped, ...added);

        expect(read(messages)).toEqual(createTurnReader({ connection, seesImages: true })(messages));
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});
