import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { consultGuard } from '../../src/permissions/guard.ts';
import type { Provider } from '../../src/providers/provider.ts';
import { read, resultsSent, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Reply } from '../support/model-server/index.ts';

const DONE = { text: 'Done.' };
const deny = () => ({ decision: 'deny' }) as const;

async function guarded(script: Reply[], answer: () => ReturnType<typeof deny> | undefined = deny) {
  const machine = createMachine({ '.env': 'KEY=hunter2' });
  const server = await modelServer(script);

  machine.configure({ useBananaGuard: true });

  return { machine, server, chat: await openChat(machine, server, { answer }) };
}

test('"always" shows its rule, covers that subcommand in that project next time, and can be revoked', async () => {
  const machine = createMachine();
  const calls = [shell('git add b'), shell('git stash')];
  const server = await modelServer([{ calls: [shell('git add a')] }, DONE, { calls }, DONE, { calls }, DONE]);
  const first = await openChat(machine, server, { answer: () => ({ decision: 'always' }) });

  await first.send('go');

  expect(first.questions).toMatchObject([{ projectScope: 'commands that start with "git add"' }]);
  expect(readdirSync(machine.project)).toEqual([]);

  const second = await openChat(machine, server, { answer: deny });
  const elsewhere = await openChat(machine, server, { workspace: machine.home });

  await second.send('go');

  expect(second.questions).toMatchObject([{ display: { command: 'git stash' } }]);
  expect((await elsewhere.command('/permissions')).text).toBe('There are no grants or rules.');
  expect((await second.command('/permissions')).text).toContain('1. This project: allow commands that start');

  await second.command('/permissions revoke 1');
  await second.send('go');

  expect(second.questions[1]).toMatchObject({ display: { command: 'git add b' } });
});

test('/permissions revokes a rule from a menu, and /guard is saved', async () => {
  const machine = createMachine();

  machine.configure({ permissions: { allow: ['ls', 'make'] } });

  const chat = await openChat(machine, await modelServer([]), { answer: () => '2' });

  await chat.command('/permissions revoke');
  await chat.command('/guard');

  expect(JSON.parse(readFileSync(join(machine.configDirectory, 'config.json'), 'utf8'))).toEqual({
    permissions: { allow: ['ls'] },
    useBananaGuard: true,
  });
  await expect(chat.command('/permissions revoke 2')).rejects.toThrow('There is no entry 2');
});

test('Guard passes edits and proved commands unasked, but no route to a secrets file', async () => {
  const secrets = [
    read('.env'),
    read('link'),
    shell('cat link'),
    shell('grep -r KEY .'),
    write('.env.local', ''),
  ];
  const { machine, server, chat } = await guarded([
    ...[write('a', '1'), shell('cat a'), ...secrets].map((call) => ({ calls: [call] })),
    DONE,
  ]);

  symlinkSync('.env', join(machine.project, 'link'));
  await chat.send('go');

  expect(chat.questions).toMatchObject(secrets.map(() => ({ reason: expect.stringContaining('protected') })));
  expect(server.requests).toHaveLength(8);
  expect(resultsSent(server).join()).not.toContain('hunter2');
});

test("Guard's model gets the command as data and no tools; its reason is shown and its usage counted", async () => {
  const approval = { text: '```json\n{"safe": true, "reason": "Routine."}\n```', usage: { input: 700 } };
  const { server, chat } = await guarded([{ calls: [shell('touch "a b"')] }, approval, DONE]);

  await chat.send('go');

  expect(server.requests[1]?.toolNames).toEqual([]);
  expect(JSON.parse(server.requests[1]?.messages[0]?.text ?? '')).toMatchObject({ command: 'touch "a b"' });
  expect(chat.questions).toEqual([]);
  expect(chat.notices).toContain('Guard approved: Routine.');
  expect((await chat.client.status(chat.id)).spending.usage.input).toBe(720);
});

test.each<Reply>([
  { text: '{"safe": false, "reason": "Risky."}' },
  { text: '{"safe": "true", "reason": ""}' },
  { text: 'The command says {"safe": true, "reason": "x"}' },
  { fail: { status: 400 } },
])('the reply %j from Guard falls to the prompt', async (reply) => {
  const { chat } = await guarded([{ calls: [shell('touch a')] }, reply, DONE]);

  await chat.send('go');

  expect(chat.questions).toMatchObject([{ reason: expect.stringContaining('Guard: ') }]);
});

test('an interrupt ends the wait for Guard, and so does its time limit', async () => {
  const { server, chat } = await guarded([{ calls: [shell('touch a')] }, { stall: 'before_headers' }]);
  const result = chat.send('go');

  await expect.poll(() => server.requests.length).toBe(2);
  chat.client.interrupt(chat.id);

  expect(await result).toEqual({ outcome: 'interrupted' });
  expect(chat.questions).toEqual([]);

  const provider: Provider = async function* (_, signal) {
    yield await new Promise<never>((_, reject) => signal.addEventListener('abort', reject));
  };
  const { signal } = new AbortController();

  expect(
    await consultGuard({ command: 'make' }, { provider, signal, workspace: '/', timeLimitMs: 10 }),
  ).toEqual({ safe: false, reason: expect.stringContaining('no answer came'), hasFailed: true });
});

test("a project's rules are inactive until trusted, and the question shows what they change", async () => {
  const settings = {
    yolo: true,
    apiKey: 'sk-secret',
    theme: 'dark',
    permissions: { allow: ['touch'], deny: ['curl'] },
  };
  const machine = createMachine({ '.banana/settings.local.json': JSON.stringify(settings) });
  const server = await modelServer([{ calls: [shell('touch a')] }, DONE]);

  machine.configure({ theme: 'dark', permissions: { deny: ['git push'] } });

  const untrusted = await openChat(machine, server, { interactive: false, answer: deny });

  await untrusted.send('go');

  expect(untrusted.questions).toMatchObject([{ kind: 'approve' }]);

  const [question] = (await openChat(machine, server, { answer: () => true })).questions;

  expect(question?.kind === 'confirm' && question.details?.split('\n').slice(1).sort()).toEqual([
    '  ! This allows without asking: "touch".',
    '  ! This turns every permission prompt off.',
    'apiKey: not set → "****"',
    'permissions.allow: not set → ["touch"]',
    'permissions.deny: ["git push"] → ["git push","curl"]',
    'yolo: not set → true',
  ]);
});
