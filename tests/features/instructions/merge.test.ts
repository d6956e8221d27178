import { createHash } from 'node:crypto';
import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../setting.ts';

const YES = { answer: () => true };
const NO = { answer: () => false };

function block(name: string, content: string) {
  const hash = createHash('sha256').update(content).digest('hex');

  return `<!-- banana-code:imported-instructions ${name} sha256:${hash} -->\n## Imported from ${name}\n\n${content.trim()}\n\n<!-- /banana-code:imported-instructions ${name} -->\n`;
}

test('each non-empty file is merged once, under the hash of its untrimmed text, and the model reads it once', async () => {
  const { machine, open, system } = await setUp({
    'BANANA.md': 'Mine.',
    'AGENTS.md': '\nCosts $& more.\n\n',
    'CLAUDE.md': 'Claude rule.',
    'GEMINI.md': ' \n',
  });

  expect((await open(YES)).questions).toHaveLength(2);
  expect(machine.read('BANANA.md')).toBe(
    `Mine.\n\n${block('AGENTS.md', '\nCosts $& more.\n\n')}\n${block('CLAUDE.md', 'Claude rule.')}`,
  );

  const again = await open(YES);

  await again.send('go');
  expect(again.questions).toEqual([]);
  expect(system().split('Costs $& more.')).toHaveLength(2);
  expect((await again.command('/instructions')).text).toMatch(
    /^BANANA.md: \d+ characters, with a copy of AGENTS.md, CLAUDE.md$/,
  );
});

test('a changed source replaces its block in place, and a deleted one is removed on request', async () => {
  const { machine, open } = await setUp({
    'BANANA.md': `Above.\n\n${block('CLAUDE.md', 'Old.')}\nBelow.\n`,
    'CLAUDE.md': 'New.',
  });

  await open(YES);
  expect(machine.read('BANANA.md')).toBe(`Above.\n\n${block('CLAUDE.md', 'New.')}\nBelow.\n`);

  rmSync(join(machine.project, 'CLAUDE.md'));
  await open({ answer: () => null });
  expect(machine.read('BANANA.md')).toContain('New.');

  await open(YES);
  expect(machine.read('BANANA.md')).toBe('Above.\n\nBelow.\n');
});

test('one no is remembered for all the files of the folder, even once they change', async () => {
  const { machine, open } = await setUp({ 'AGENTS.md': 'Rule.', 'CLAUDE.md': 'Other.' });

  expect((await open(NO)).questions).toMatchObject([{ title: 'Merge AGENTS.md into BANANA.md?' }]);
  machine.write({ 'AGENTS.md': 'Changed.' });
  expect((await open(NO)).questions).toEqual([]);
  expect(existsSync(join(machine.project, 'BANANA.md'))).toBe(false);
});

test('an outdated copy gives way to AGENTS.md itself', async () => {
  const { open, system } = await setUp({
    'BANANA.md': `Mine.\n\n${block('AGENTS.md', 'Old.')}`,
    'AGENTS.md': 'New.',
  });

  await (await open(NO)).send('go');

  expect(system()).toMatch(/New\..*Mine\./s);
  expect(system()).not.toContain('Old.');
});

test.each([{ interactive: false }, { env: { CI: 'true' } }, { env: { BANANA_NONINTERACTIVE: '1' } }])(
  'nothing is offered with %j',
  async (options) => {
    const { open } = await setUp({ 'AGENTS.md': 'Rule.' });

    expect((await open({ ...YES, ...options } as typeof YES)).questions).toEqual([]);
  },
);

test('a BANANA.md with a BOM and CRLF keeps both through a merge, a change and a removal', async () => {
  const original = '\ufeffMine.\r\n';
  const { machine, open } = await setUp({ 'BANANA.md': original, 'AGENTS.md': '\ufeffOne.\r\nTwo.\r\n' });

  await open(YES);
  expect(machine.read('BANANA.md')).toBe(
    `${original}\r\n${block('AGENTS.md', '\ufeffOne.\r\nTwo.\r\n').replace(/\r?\n/g, '\r\n')}`,
  );
  expect((await open(YES)).questions).toEqual([]);

  machine.write({ 'AGENTS.md': 'Three.\nFour.' });
  await open(YES);
  expect(machine.read('BANANA.md')).toContain('Three.\r\nFour.\r\n');

  machine.write({ 'AGENTS.md': '' });
  await open(YES);
  expect(machine.read('BANANA.md')).toBe(original);
});

test.each([YES, NO])('one file under two names is offered once', async (options) => {
  const { machine, open } = await setUp({ 'AGENTS.md': 'Rule.' });

  symlinkSync('AGENTS.md', join(machine.project, 'CLAUDE.md'));

  expect((await open(options)).questions).toHaveLength(1);
});

test("neither a lost end marker nor a quoted one costs the user's text", async () => {
  const damaged = `${block('CLAUDE.md', 'Old.').replace(/<!-- \/.*\n/, '')}Mine.\n`;
  const { machine, open } = await setUp({
    'BANANA.md': damaged,
    'CLAUDE.md': `Like so:\n${block('CLAUDE.md', 'x')}End.`,
  });

  await open(YES);
  rmSync(join(machine.project, 'CLAUDE.md'));
  await open(YES);

  expect(machine.read('BANANA.md')).toBe(damaged);
});

test('what the user saves while the question is open is kept', async () => {
  const { machine, open } = await setUp({ 'BANANA.md': 'Mine.', 'AGENTS.md': 'Rule.' });
  const chat = await open({
    answer() {
      machine.write({ 'BANANA.md': 'Just saved.' });

      return true;
    },
  });

  expect(machine.read('BANANA.md')).toBe('Just saved.');
  expect(chat.notices).toContain('BANANA.md was left as it is: it was changed in the meantime.');
});

test('a BANANA.md that links to a missing file outside the project is never written through', async () => {
  const { machine, open } = await setUp({ 'AGENTS.md': 'Rule.' });

  symlinkSync(join(machine.home, 'notes'), join(machine.project, 'BANANA.md'));

  expect((await open(YES)).notices).toContainEqual(expect.stringContaining('leads out of the repository'));
  expect(existsSync(join(machine.home, 'notes'))).toBe(false);
});
