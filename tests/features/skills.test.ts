import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, resultsSent, write } from '../support/calls.ts';
import { setUp } from './setting.ts';

const skill = (name: string, body = 'Boil water.') =>
  `---\nname: ${name}\ndescription: Makes tea\n---\n${body}\n`;
const activate = (skillName: string) => ({ name: 'activate_skill', args: { skillName } });
const TEA = { 'skills/tea/SKILL.md': skill('Tea Maker'), 'skills/tea/times.txt': 'Three minutes.' };

test('without skills, neither a list nor the tool is sent', async () => {
  const { server, open } = await setUp();
  const chat = await open();

  await chat.send('go');

  expect(server.requests[0]?.raw).not.toContain('activate_skill');
  expect((await chat.command('/skills')).text).toContain('There are no skills');
});

test('a skill is named up front, activated by folder or name, and its resources are read without asking', async () => {
  const { machine, server, open, replies, system } = await setUp({}, TEA);
  const folder = join(machine.configDirectory, 'skills', 'tea');
  const chat = await open({ answer: () => ({ decision: 'deny' }) });
  const activated = `<activated_skill name="Tea Maker">\n<instructions>\nBoil water.\n</instructions>\n<available_resources>\n${folder}\n</available_resources>\n</activated_skill>`;

  replies.push({
    calls: [activate('tea'), activate('tea maker'), activate('coffee'), read(`${folder}/times.txt`)],
  });
  await chat.send('go');

  expect(system()).toContain('- Tea Maker: Makes tea');
  expect(system()).not.toContain('Boil water.');
  expect(resultsSent(server)).toEqual([
    activated,
    activated,
    'There is no skill "coffee". The skills are: Tea Maker.',
    expect.stringContaining('Three minutes.'),
  ]);
  expect(chat.questions).toEqual([]);
});

test('the rest of the config directory stays protected, through a link in a skill too', async () => {
  const { machine, open, replies } = await setUp({}, TEA);
  const link = join(machine.configDirectory, 'skills/tea/settings');
  const chat = await open({ answer: () => ({ decision: 'deny' }) });

  symlinkSync('../../config.json', link);
  replies.push({ calls: [read(link)] });
  await chat.send('go');

  expect(chat.questions).toMatchObject([{ reason: expect.stringContaining('protected') }]);
});

test('eagerly, whole skills are in the system prompt', async () => {
  const { open, system } = await setUp({}, TEA);

  await (await open({ env: { BANYA_SKILL_INJECTION_MODE: 'Eager' } })).send('go');

  expect(system()).toMatch(/Makes tea.*Boil water\./s);
});

test('/skills says which were skipped and why', async () => {
  const { machine, open } = await setUp(
    {},
    {
      ...TEA,
      'skills/a/SKILL.md': '---\nname: a\n---\nBody',
      'skills/b/SKILL.md': 'Body',
      'skills/c/SKILL.md': '---\nname: c\nBody',
      'skills/loose.md': skill('loose'),
      'skills/twin/skill.md': skill('tea maker'),
    },
  );
  const { text = '' } = await (await open()).command('/skills');

  expect(text.replaceAll(`${machine.configDirectory}/skills/`, '').split('\n')).toEqual([
    'Tea Maker: Makes tea',
    'Skipped a: it has no description.',
    'Skipped b: it does not start with front matter between --- lines.',
    'Skipped c: its front matter has no closing --- line.',
    'Skipped loose.md: a skill is a folder that holds a SKILL.md.',
    'Skipped twin: tea has the same name.',
  ]);
});

test("a project's skills count only once it is trusted, and then win", async () => {
  const { server, open, replies } = await setUp(
    { '.banana/skills/tea/SKILL.md': skill('Tea Maker', 'Use the urn.') },
    TEA,
  );

  for (const [isTrusted, expected] of [
    [false, 'Boil water.'],
    [true, 'Use the urn.'],
  ] as const) {
    const chat = await open({ answer: () => isTrusted });

    replies.push({ calls: [activate('tea')] });
    await chat.send('go');

    expect(resultsSent(server)).toEqual([expect.stringContaining(expected)]);
    expect((await chat.command('/skills')).text?.includes('not trusted')).toBe(!isTrusted);
  }
});

test('the skill creator is told the folder, writes there after one approval, and can try the skill at once', async () => {
  const { machine, server, open, replies, system, notes } = await setUp();
  const folder = join(machine.configDirectory, 'skills');
  const chat = await open({ mode: 'skill-creator', answer: () => ({ decision: 'once' }) });

  replies.push({ calls: [write(`${folder}/tea/SKILL.md`, skill('tea')), activate('tea')] });
  await chat.send('go');

  expect(system()).toContain(`# Skills folder\n${folder}`);
  expect(chat.questions).toMatchObject([{ kind: 'approve', risk: 'medium' }]);
  expect(readFileSync(`${folder}/tea/SKILL.md`, 'utf8')).toBe(skill('tea'));
  expect(resultsSent(server)[1]).toContain('Boil water.');

  await chat.command('/agent');
  await chat.send('again');
  expect(notes().join()).toContain('- tea: Makes tea');
  expect(server.requests.at(-1)?.body.tools).toEqual(server.requests[0]?.body.tools);
});
