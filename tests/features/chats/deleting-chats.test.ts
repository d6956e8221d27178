import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { listOpenChats } from '../../../src/platform/open-chats.ts';
import { startEditor } from '../../support/acp.ts';
import { parseLines, serverFlags, shell, write } from '../../support/calls.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { RecordedRequest, Reply } from '../../support/model-server/index.ts';
import { startCore } from '../../support/stdio.ts';
import { startTerminal } from '../../support/terminal.ts';
import { contest } from '../attempts/stage.ts';

type Machine = ReturnType<typeof createMachine>;

const delegate = (task: string) => ({ name: 'delegate_task', args: { task } });

/** Each file below the home whose name or text has one of the words. */
function holders({ home }: Machine, ...words: string[]) {
  return readdirSync(home, { recursive: true, withFileTypes: true })
    .map((entry) => ({ entry, path: join(entry.parentPath, entry.name) }))
    .filter(({ entry, path }) =>
      words.some((word) => path.includes(word) || (entry.isFile() && readFileSync(path).includes(word))),
    )
    .map(({ path }) => relative(home, path));
}

/** A chat about a word delegates twice over, once to a child whose request is refused, and prints a lot. */
function work({ messages }: RecordedRequest): Reply {
  const [, role, word] = /^(\w+) (\w+)/.exec(messages[0]?.text ?? '') ?? [];
  const steps: Record<string, Reply[]> = {
    chat: [
      { calls: [delegate(`child ${word}`), delegate(`refused ${word}`)] },
      { calls: [shell(`yes ${word} | head -20000; echo 1 >> made.txt`)] },
    ],
    child: [{ calls: [delegate(`grandchild ${word}`)] }],
    refused: [{ fail: { status: 401 } }],
  };

  return (
    steps[role]?.[messages.filter((each) => each.role === 'assistant').length] ?? { text: `Did ${word}.` }
  );
}

async function twoChats() {
  const machine = createMachine();
  const env = { BANANA_LLM_TRACE_PATH: join(machine.home, 'traces/') };
  const flags = [...serverFlags(await modelServer(work)), '--yolo'];
  const core = startCore(machine, flags, { env });
  const { sessionId } = await core.turn('chat zebra');

  await core.turn('chat walrus');
  await core.request('session.list');

  // The list of open chats is written a moment after each change.
  await expect
    .poll(() =>
      listOpenChats({ config: machine.configDirectory })
        .map(({ state, title }) => `${state}: ${title}`)
        .sort(),
    )
    .toEqual(['idle: chat walrus', 'idle: chat zebra']);

  return { machine, core, sessionId, flags, env };
}

test('session.delete leaves no word of the chat, and all of another', async () => {
  const { machine, core, sessionId } = await twoChats();
  const isKept = (path: string) => !path.endsWith('.index');
  const others = holders(machine, 'walrus').filter(isKept);

  for (const place of ['children', 'output', 'traces', 'checkpoints', '.index', '.open']) {
    expect(holders(machine, 'zebra').join()).toContain(place);
  }

  expect((await core.request('session.delete', { session_id: sessionId })).result).toEqual({ deleted: true });
  expect(holders(machine, 'zebra', sessionId)).toEqual([]);
  expect(holders(machine, 'walrus').filter(isKept)).toEqual(others);
  expect(machine.read('made.txt')).toBe('1\n1\n');
});

test("an editor's delete also finds what names no chat: children in one folder, traces and history", async () => {
  const { machine, core, sessionId, flags, env } = await twoChats();
  const children = join(machine.configDirectory, 'chats/children');
  const traces = join(env.BANANA_LLM_TRACE_PATH, readdirSync(env.BANANA_LLM_TRACE_PATH)[0]);
  const lines = parseLines(readFileSync(traces, 'utf8')).map(({ chat_id: _, ...line }) =>
    JSON.stringify(line),
  );

  await core.close();

  for (const folder of readdirSync(children)) {
    for (const name of readdirSync(join(children, folder))) {
      renameSync(join(children, folder, name), join(children, name));
    }

    rmSync(join(children, folder), { recursive: true });
  }

  writeFileSync(traces, `${lines.join('\n')}\nnot ours\n`);
  writeFiles(machine.home, {
    '.local/share/banana-code/input-history.jsonl.1': '{"text":"chat zebra"}\n{"text":"chat walrus"}\n',
  });

  const others = holders(machine, 'walrus').filter((path) => !path.endsWith('.index'));

  await (await startEditor(machine, flags, { env })).agent.request('session/delete', { sessionId });

  expect(holders(machine, 'zebra', sessionId)).toEqual([]);
  expect(holders(machine, 'walrus')).toEqual(others);
  expect(readFileSync(traces, 'utf8')).toBe(
    `${lines.filter((line) => line.includes('walrus')).join('\n')}\nnot ours\n`,
  );
});

test('the logs and patches of attempts go with their chat', async () => {
  const steps = (text: string) => [{ calls: [write('a.txt', text)] }, { text: 'zebra' }];
  const { machine, server, marked } = await contest({ one: steps('zebra'), two: steps('zebra 2') });
  const { session_id } = marked('start');

  expect(holders(machine, 'zebra').join()).toMatch(/children.*\.patch|\.patch.*children/);

  await startCore(machine, serverFlags(server)).request('session.delete', { session_id });

  expect(holders(machine, 'zebra', 'Mend it', session_id)).toEqual([]);
});

test('what was typed in the terminal goes, with the output of a ! command that the model never got', async () => {
  const machine = createMachine();
  const flags = serverFlags(await modelServer([{ text: 'Hello.' }]));
  const terminal = startTerminal(machine, flags);

  await terminal.waitFor(/MODE/);
  terminal.send('hello zebra');
  await terminal.waitFor(/Hello\./);
  terminal.send('!echo zebra$((6 * 7))');
  await expect.poll(() => holders(machine, 'zebra42')).not.toEqual([]);
  terminal.send('/exit');
  await terminal.waitFor(/--resume/);

  const core = startCore(machine, flags);
  const [{ session_id }] = (await core.request('session.list')).result.sessions;

  await expect.poll(async () => (await core.request('session.delete', { session_id })).error).toBeUndefined();

  expect(holders(machine, 'zebra')).toEqual([]);
});

test('a chat that is open elsewhere loses nothing, and deleting a copy spares its original', async () => {
  const { machine, sessionId, flags, env } = await twoChats();
  const other = startCore(machine, flags, { env });
  const before = holders(machine, 'zebra');

  expect((await other.request('session.delete', { session_id: sessionId })).error.message).toContain(
    'is open',
  );

  const copy = await machine.run(['run', '--resume', sessionId, '--prompt', 'more', ...flags], { env });
  const { session_id } = parseLines(copy.stdout)[0].data;

  await other.request('session.delete', { session_id });

  expect(holders(machine, session_id)).toEqual([]);
  expect(holders(machine, 'zebra')).toEqual(before.filter((path) => !path.endsWith('.index')));
});

test("Banana Code's own file is never changed, and the user is told that it stays", async () => {
  const machine = createMachine();
  const path = join(machine.configDirectory, 'chats/old.json');

  writeFiles(machine.configDirectory, { 'chats/old.json': '{"messages":[{"role":"user","content":"hi"}]}' });

  const core = startCore(machine, []);

  await core.request('session.delete', { session_id: 'old' });

  expect((await core.request('session.list')).result.sessions).toEqual([]);
  expect((await core.close()).stderr).toContain(`delete ${path}`);
  expect(existsSync(path)).toBe(true);
});
