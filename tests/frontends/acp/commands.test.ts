import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { write } from '../../support/calls.ts';
import { openSession } from './open-session.ts';

const DONE = { text: 'Done.' };

test('the mode follows the editor, and the editor follows a command', async () => {
  const { server, editor, session } = await openSession([DONE, DONE]);
  const setMode = (modeId: string) =>
    editor.agent.request('session/set_mode', { sessionId: session.id, modeId });

  expect(session.modes?.currentModeId).toBe('agent');
  await setMode('ask');
  await session.prompt('Explain it.');
  await session.prompt('/agent Now do it.');

  expect(server.requests.map(({ toolNames }) => toolNames.includes('write_file'))).toEqual([false, true]);
  expect(server.requests[1]?.messages.at(-1)?.text).toBe('Now do it.');
  expect(session.updates('current_mode_update').map(({ currentModeId }) => currentModeId)).toEqual([
    'ask',
    'agent',
  ]);
  await expect(setMode('fast')).rejects.toThrow('There is no mode "fast"');
});

test("commands are offered and run, the project's own among them", async () => {
  const { server, session } = await openSession([DONE, DONE], {
    flags: ['--trust'],
    files: { '.banana/commands/greet.md': 'Greet $ARGUMENTS warmly.' },
  });
  const offered = () =>
    session.updates('available_commands_update')[0]?.availableCommands.map(({ name }) => name);

  await expect.poll(offered).toEqual(expect.arrayContaining(['context', 'undo', 'greet']));
  expect(offered()).not.toContain('exit');

  await session.prompt('/help');
  expect(session.text()).toMatch(/^```\nchat +\/clear.*\/help/s);
  await expect(session.prompt('/nonsense')).rejects.toThrow('There is no command /nonsense');
  await expect(session.prompt('/clear')).rejects.toThrow("editor's own controls");

  await session.prompt('/greet the team');
  await session.prompt('/usr/bin/env is missing');
  expect(server.requests.map(({ messages }) => messages.at(-1)?.text)).toEqual([
    'Greet the team warmly.',
    '/usr/bin/env is missing',
  ]);
});

test("a command's question is a permission request, whose refusal changes nothing", async () => {
  const picks = ['reject_once', 'allow_once'];
  const { machine, session } = await openSession([{ calls: [write('a', 'x')] }, DONE], {
    flags: ['--yolo'],
    permit: ({ options }) => options.find(({ kind }) => kind === picks[0])?.optionId ?? '',
  });

  await session.prompt('Write it.');
  await session.prompt('/undo');
  expect(existsSync(join(machine.project, 'a'))).toBe(true);

  picks.shift();
  await session.prompt('/undo');
  expect(existsSync(join(machine.project, 'a'))).toBe(false);
  expect(session.calls().map(({ status }) => status)).toEqual(['completed', 'failed', 'completed']);
});

test('an editor with forms gets a checklist as a form, and one without is told what to do', async () => {
  const forms: unknown[] = [];
  const modern = await openSession([], {
    capabilities: { elicitation: { form: {} } },
    fill(request) {
      forms.push(request);

      return {
        action: 'accept',
        content: { answer: [request.requestedSchema.properties.answer.items.anyOf[0].const] },
      };
    },
  });
  const plain = await openSession([]);

  await Promise.all([modern.session.prompt('/beta'), plain.session.prompt('/beta')]);

  expect(forms[0]).toMatchObject({ mode: 'form', sessionId: modern.session.id });
  expect(existsSync(join(modern.machine.configDirectory, 'config.json'))).toBe(true);
  expect(existsSync(join(plain.machine.configDirectory, 'config.json'))).toBe(false);
  expect(plain.session.text()).toContain('This editor cannot ask');
});

test.each([
  ['a message', undefined],
  ['a notice, where the editor takes those', { session: { notices: {} } }],
])("a project's settings are ignored without --trust, which is said in %s", async (_name, capabilities) => {
  const { session } = await openSession([DONE], {
    capabilities,
    files: { '.banana/settings.local.json': '{}' },
  });

  await session.prompt('Hello');

  expect(session.text().includes('Pass --trust')).toBe(!capabilities);
  expect(session.updates('notice').some(({ title }) => title.includes('Pass --trust'))).toBe(
    Boolean(capabilities),
  );
});
