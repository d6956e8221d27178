/** `npm run fixtures`: keeps what this version writes to disk, for later versions to open. */
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import manifest from '../package.json' with { type: 'json' };
import type { Answer, Question } from '../src/protocol/questions.ts';
import { patch, read, shell, write } from '../tests/support/calls.ts';
import { type Reply, startModelServer } from '../tests/support/model-server/index.ts';
import { listTree, PROJECT, pack, RELEASES } from '../tests/support/release-archive.ts';
import { importMarkdownAsText } from './markdown-as-text.ts';

const FACTS = {
  key: 'fixture-key-that-opens-nothing',
  model: 'claude-sonnet-4-6',
  title: 'Tidy the greeting',
  memory: 'The user likes short answers.',
  summary: '## Goal\nA friendlier greeting.',
  grantedCommand: 'sh tidy.sh',
  rewoundPrompt: 'This message is taken back.',
  lastPrompt: 'Tidy the project.',
};

const SCRIPT: Reply[] = [
  { reasoning: 'Read it first.', calls: [read('greeting.txt'), read('long.txt')] },
  { calls: [patch('greeting.txt', 'Hello', 'Good morning')] },
  { text: 'The greeting is friendlier.' },
  { text: 'There is nothing else to change.' },
  { text: FACTS.summary },
  { text: 'Noted.' },
  { calls: [patch('greeting.txt', 'world', 'everyone'), write('docs/new.md', '# New\n')] },
  { calls: [shell(FACTS.grantedCommand)] },
  { text: 'It is tidy.' },
];

const FILES: [name: string, content: string | Buffer, mode: number][] = [
  ['greeting.txt', '\ufeffHello,\r\nworld\r\n', 0o640],
  ['long.txt', 'A line that makes a summary worth its while.\n'.repeat(120), 0o644],
  ['logo.bin', Buffer.from([0, 255, 254, 13, 10]), 0o600],
  ['옛 메모.txt', 'An old note.\n', 0o664],
  ['tidy.sh', "rm -f logo.bin link; mv '옛 메모.txt' note.txt; chmod 700 tidy.sh\n", 0o755],
];

function answerTo(question: Question): Answer {
  if (question.kind === 'approve') {
    return { decision: question.display.command ? 'always' : 'once' };
  }

  // The questions of /rewind, which offers the latest message first.
  return question.kind === 'select' ? (question.options[0]?.value ?? null) : null;
}

/** Returns what a later version must find. */
async function useProgram(home: string, url: string): Promise<object> {
  const { createBanana } = await import('../src/features/index.ts');
  const { saveKey } = await import('../src/config/credentials.ts');
  const { updateJsonFile } = await import('../src/config/save.ts');
  const cwd = join(home, PROJECT);
  const config = join(home, '.config', 'banana-code');
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    ANTHROPIC_BASE_URL: url,
    BANANA_FIND_LANGUAGE_SERVERS: 'off',
  };
  const settings = {
    provider: 'claude',
    model: FACTS.model,
    theme: 'light',
    autoTitle: false,
    permissions: { deny: ['tool:fetch_url'] },
  };

  await updateJsonFile(join(config, 'config.json'), () =>
    Object.entries(settings).map(([key, value]) => [[key], value]),
  );
  await saveKey({ config, data: join(home, '.local', 'share', 'banana-code') }, 'claude', FACTS.key);

  const client = createBanana({ host: { env, cwd, home }, interactive: true, choice: {} });

  client.subscribe((event) => {
    if (event.type === 'question') {
      void client.answer(event.question.id, answerTo(event.question));
    }
  });

  try {
    await client.start();

    const { id } = (await client.openChat()).status;
    const trees = [listTree(cwd)];

    for (const line of [
      `/memory add ${FACTS.memory}`,
      'Make the greeting friendlier.',
      'Is there anything else?',
      `/rename ${FACTS.title}`,
      '/clean',
      FACTS.rewoundPrompt,
      '/rewind',
      FACTS.lastPrompt,
    ]) {
      if (line === FACTS.lastPrompt) {
        trees.unshift(listTree(cwd));
      }

      const result = line.startsWith('/') ? await client.runCommand(id, line) : await client.send(id, line);

      if ('outcome' in result && result.outcome !== 'done') {
        throw new Error(`"${line}" did not finish: ${JSON.stringify(result)}`);
      }
    }

    return { ...FACTS, id, settings, cost: (await client.status(id)).spending.cost, afterEachUndo: trees };
  } finally {
    await client.close();
  }
}

const folder = join(RELEASES, manifest.version);

if (fs.existsSync(folder)) {
  console.error(
    `The fixture of ${manifest.version} exists, and is never rewritten. Raise the version first.`,
  );
  process.exit(1);
}

importMarkdownAsText();
process.umask(0o022);

const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'banana-fixture-')));
const server = await startModelServer(SCRIPT, { apiKey: FACTS.key });

try {
  fs.mkdirSync(join(home, PROJECT));
  fs.symlinkSync('greeting.txt', join(home, PROJECT, 'link'));

  for (const [name, content, mode] of FILES) {
    fs.writeFileSync(join(home, PROJECT, name), content);
    fs.chmodSync(join(home, PROJECT, name), mode);
  }

  const expected = await useProgram(home, server.url);

  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(join(folder, 'home.jsonl'), pack(home));
  // Not `.json`, which the formatter would rewrite.
  fs.writeFileSync(join(folder, 'expected.jsonl'), `${JSON.stringify(expected)}\n`);
  console.log(`Wrote ${folder}`);
} finally {
  await server.close();
  fs.rmSync(home, { recursive: true, force: true });
}
