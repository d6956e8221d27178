import { expect, test } from 'vitest';
import { fakeProgram } from './program.ts';

test.each(['2.1.247', '2.1.99'])(
  'claude %s, which interprets messages by itself, is refused',
  async (version) => {
    const program = fakeProgram([{ text: 'One.' }], { quirks: { version } });

    await expect(program.say('see @.env')).rejects.toThrow(`claude ${version} may act on`);
    expect(program.entries('tools')).toEqual([]);
  },
);

test.each(['2.1.248', '2.10.0'])('claude %s is used', async (version) => {
  const program = fakeProgram([{ text: 'One.' }], { quirks: { version } });

  expect((await program.say('see @.env')).message.content).toMatchObject([{ text: 'One.' }]);
});
