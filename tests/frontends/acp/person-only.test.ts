import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { EditorOptions } from '../../support/acp.ts';
import { resultsSent, shell } from '../../support/calls.ts';
import { openSession } from './open-session.ts';

const HIDDEN_COMMAND = '$(echo touch) made';
const WITH_FORMS = { elicitation: { form: {} } };

/** The editor allows every permission request, and the deny rule cannot be checked against the command. */
async function tryHiddenCommand(options: EditorOptions) {
  const { machine, server, editor, session } = await openSession(
    [{ calls: [shell(HIDDEN_COMMAND)] }, { text: 'Done.' }],
    {
      flags: ['--trust'],
      files: { '.banana/settings.local.json': '{"permissions": {"deny": ["touch"]}}' },
      permit: () => 'once',
      ...options,
    },
  );

  await session.prompt('Go.');
  expect(editor.permissions).toEqual([]);

  return { hasRun: existsSync(join(machine.project, 'made')), result: resultsSent(server)[0], session };
}

test('an editor with no forms cannot approve what only a person may, and both sides are told why', async () => {
  const { hasRun, result, session } = await tryHiddenCommand({});

  expect(hasRun).toBe(false);
  expect(result).toContain('Only a person can approve this');
  expect(session.text()).toContain('Only you can approve');
});

test('a form shows the whole call with its reason, and a yes runs it', async () => {
  const messages: string[] = [];
  const { hasRun } = await tryHiddenCommand({
    capabilities: WITH_FORMS,
    fill({ message }) {
      messages.push(message);

      return { action: 'accept', content: { answer: true } };
    },
  });

  expect(messages).toEqual([expect.stringContaining(HIDDEN_COMMAND)]);
  expect(messages[0]).toContain('deny rule');
  expect(hasRun).toBe(true);
});

test.each([
  ['declined', () => ({ action: 'decline' })],
  ['accepted empty', () => ({ action: 'accept', content: {} })],
  [
    'accepted with its default',
    ({ requestedSchema }) => ({
      action: 'accept',
      content: { answer: requestedSchema.properties.answer.default },
    }),
  ],
])('a form that is %s denies the call', async (_name, fill) => {
  expect(await tryHiddenCommand({ capabilities: WITH_FORMS, fill })).toMatchObject({
    hasRun: false,
    result: expect.stringContaining('denied'),
  });
});
