import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import { parseLines, resultsSent, shell } from './support/calls.ts';
import { openChat } from './support/engine.ts';
import { createMachine } from './support/machine.ts';
import { modelServer } from './support/model-server/for-test.ts';
import { listTree, PROJECT, RELEASES, unpack } from './support/release-archive.ts';

const VERSIONS = readdirSync(RELEASES).filter((name) => /^\d/.test(name));

/** The only notice that a sound home gives. Damage, or a part that was passed over, would add another. */
const KEY_NOTICE = /^(banana: )?Using .* with the key from .*credentials\.json\.\n?$/;

test('this version has left a fixture, as `npm run fixtures` does', () => {
  expect(VERSIONS).toContain(manifest.version);
});

describe.each(VERSIONS)('what version %s saved', (version) => {
  const archive = readFileSync(join(RELEASES, version, 'home.jsonl'), 'utf8');
  const expected = JSON.parse(readFileSync(join(RELEASES, version, 'expected.jsonl'), 'utf8'));

  function restoreHome() {
    const machine = createMachine();
    const project = join(machine.home, PROJECT);

    unpack(archive, machine.home);

    return { ...machine, project };
  }

  test('has every main kind of log entry', () => {
    const log = readFileSync(join(restoreHome().configDirectory, 'chats', `${expected.id}.jsonl`), 'utf8');

    expect(parseLines(log).map(({ type }) => type)).toEqual(
      expect.arrayContaining(['call_start', 'checkpoint', 'compaction', 'rewind', 'title', 'usage']),
    );
  });

  test('holds no path of the machine that made it, and no key but the made-up one', () => {
    const contents = parseLines(archive).map(({ path, text, link, base64 = '' }) => {
      const bytes = Buffer.from(base64, 'base64');

      return `${path} ${text ?? link ?? (base64 && path.includes('/objects/') ? inflateSync(bytes) : bytes)}`;
    });

    expect(contents.filter((text) => /\/(tmp|home|root|work|Users|private|var)\//.test(text))).toEqual([]);
    expect(contents.join().match(/(?<="apiKey": ?")[^"]*|\bsk-[\w-]{16,}/g)).toEqual([expected.key]);
  });

  test('resumes with its summary, key, memory and grant, and without what was rewound', async () => {
    const machine = restoreHome();
    const replies = [{ calls: [shell(expected.grantedCommand), shell('sh other.sh')] }, { text: 'Done.' }];
    const server = await modelServer(replies, { apiKey: expected.key });
    const { code, stdout, stderr } = await machine.run(
      ['run', '--resume', '--workspace', machine.project, '--auto-approve=false', '--prompt', 'Again.'],
      { env: { ANTHROPIC_BASE_URL: server.url } },
    );
    const lines = parseLines(stdout);
    const sent = server.requests[0]?.raw;

    expect({ code, id: lines[0].data.session_id }).toEqual({ code: 0, id: expected.id });
    expect(stderr).toMatch(KEY_NOTICE);
    expect(server.requests[0]?.body.model).toBe(expected.model);
    expect(sent).toContain(JSON.stringify(expected.summary).slice(1, -1));
    expect(sent).toContain(expected.lastPrompt);
    expect(sent).toContain(expected.memory);
    expect(sent).not.toContain(expected.rewoundPrompt);
    expect(resultsSent(server).length).toBeGreaterThan(2);
    expect(lines.filter(({ type }) => type === 'approval_needed').map(({ data }) => data.command)).toEqual([
      'sh other.sh',
    ]);
  });

  test('gives its settings with no warning', async () => {
    const { stdout, stderr } = await restoreHome().run(['config']);

    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toMatchObject(expected.settings);
  });

  test('keeps its title, cost and memory, and the chat undoes and redoes its turn', async () => {
    const machine = restoreHome();
    const server = await modelServer([]);
    const changed = listTree(machine.project);
    const chat = await openChat(machine, server, {
      resume: expected.id,
      choice: {},
      env: { ANTHROPIC_BASE_URL: server.url },
      answer: () => true,
    });

    expect(chat.notices).toEqual([expect.stringMatching(KEY_NOTICE)]);
    expect(expected.cost).toBeGreaterThan(0);
    expect(chat.status).toMatchObject({ title: expected.title, spending: { cost: expected.cost } });
    expect((await chat.command('/memory list')).text).toContain(expected.memory);

    await chat.command('/undo');
    expect(listTree(machine.project)).toEqual(expected.afterEachUndo[0]);

    await chat.command('/redo');
    expect(listTree(machine.project)).toEqual(changed);
  });

  test('is undone turn by turn by `banana undo`, to the byte and the mode', async () => {
    const machine = restoreHome();

    for (const tree of expected.afterEachUndo) {
      expect(listTree(machine.project)).not.toEqual(tree);
      expect(await machine.run(['undo', '--yes', '--workspace', machine.project])).toMatchObject({ code: 0 });
      expect(listTree(machine.project)).toEqual(tree);
    }
  });
});
