/** The real `claude`, from npm, against the scripted server. It has no network but its own loopback. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { parseLines } from '../support/calls.ts';
import { createMachine, PROGRAM, writeFiles } from '../support/machine.ts';
import type { RecordedRequest } from '../support/model-server/index.ts';
import { processesIn } from '../support/processes.ts';
import type { Job } from './claude-program-inside.ts';
import { cached, run, Unobtainable } from './supplies.ts';

const VERSION = '2.1.358';
const KEY = 'dummy-key-for-loopback-mock';
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const IMAGE = { type: 'image', mimeType: 'image/png', base64: PIXEL } as const;
const ISOLATION = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec env -i "$@"', 'sh'];

/** Set it to try an approval that takes minutes. */
const HOLD_MS = Number(process.env.BANANA_LIVE_HOLD_SECONDS ?? 0) * 1000;

let executable = '';
let missing = '';

function unobtainable(what: string) {
  return (error: Error) => Promise.reject(new Unobtainable(`${what}: ${error.message}`));
}

async function installClaude() {
  await run('unshare', [...ISOLATION, '/bin/true']).catch(unobtainable('unshare and ip are needed'));

  const wanted = `@anthropic-ai/claude-code@${VERSION}`;
  const folder = await cached(`claude-code-${VERSION}`, (prefix) =>
    run('npm', ['install', '--prefix', prefix, '--ignore-scripts', wanted]).catch(unobtainable(wanted)),
  );

  return join(folder, 'node_modules', '@anthropic-ai', `claude-code-linux-${process.arch}`, 'claude');
}

beforeAll(async () => {
  try {
    executable = await installClaude();
  } catch (error) {
    if (!(error instanceof Unobtainable) || process.env.BANANA_REQUIRE_LIVE === '1') {
      throw error;
    }

    missing = error.message;
  }
});

beforeEach(({ skip }) => skip(!executable, missing));

async function runInside(job: Job, machine = createMachine(), env = {}) {
  const outfile = join(machine.home, 'inside.mjs');
  const data = join(machine.home, 'data');
  const variables = Object.entries({
    ...machine.env,
    ...env,
    BANANA_DATA_DIR: data,
    BANANA_CLAUDE_CLI_BIN: executable,
  });

  buildSync({
    entryPoints: [fileURLToPath(new URL('claude-program-inside.ts', import.meta.url))],
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    // The scripted server reads a file by its own address.
    define: {
      'import.meta.url': JSON.stringify(new URL('../support/model-server/index.ts', import.meta.url)),
    },
    outfile,
  });

  const args = [...ISOLATION, ...variables.map((pair) => pair.join('=')), process.execPath, outfile];
  const running = run('unshare', args, { cwd: machine.project, maxBuffer: 2 ** 28 });

  running.child.stdin.end(JSON.stringify(job));

  const outcome = JSON.parse((await running).stdout);
  const requests: RecordedRequest[] = outcome.requests;
  const last = requests.at(-1);

  await expect.poll(() => processesIn(join(data, 'claude-program')), { timeout: 15_000 }).toEqual([]);

  return {
    ...outcome,
    last,
    results: last?.messages.filter(({ role }) => role === 'tool'),
    /** Each process has a session of its own. */
    processes: new Set(requests.map(({ body }) => JSON.stringify(body.metadata))).size,
  };
}

const words = (text: string) => ({ type: 'text', text }) as const;

test('one process takes parallel results whole, and a later turn as it was written', async () => {
  const machine = createMachine({ 'secret.txt': 'not for the model' });
  const long = 'x'.repeat(200_000);
  const mention = `/help @${join(machine.project, 'secret.txt').replaceAll(' ', '\\ ')}`;
  const { replies, last, results, processes } = await runInside(
    {
      apiKey: KEY,
      script: [{ calls: Array(3).fill({ name: 'look' }) }, { text: 'One.' }, { text: 'Two.' }],
      prompts: ['Go.', mention],
      results: [
        { content: [words(long)] },
        { content: [words('A picture.'), IMAGE] },
        { content: [words('Denied.')], isError: true },
      ],
      holdMs: HOLD_MS,
    },
    machine,
  );
  const usage = { input: 10, output: 5, reportedCost: expect.closeTo(replies[0].usage.reportedCost, 9) };

  expect(replies).toMatchObject(['', 'One.', 'Two.'].map((text) => ({ text, usage })));
  expect(replies[0].usage.reportedCost).toBeGreaterThan(0);
  expect(results).toMatchObject([{ text: long }, { text: 'A picture.' }, { text: 'Denied.', isError: true }]);
  expect(last.raw).toContain(PIXEL);
  expect(last.raw).toContain('"effort":"xhigh"');
  expect(last.raw).not.toMatch(/not for the model|system-reminder/);
  expect(last.messages.at(-1).text).toBe(mention);
  expect(processes).toBe(1);
});

test('a new process is given a long history whole, after a broken stream and an unknown tool too', async () => {
  const long = 'word '.repeat(200_000);
  const done = { text: 'Done.' };
  const origin = { provider: 'ollama', model: 'other' };
  const { failure, replies, last, processes } = await runInside({
    apiKey: KEY,
    // The second process may get one more request out before it is stopped.
    script: [{ text: 'Half a reply', cut: 'mid_text' }, { calls: [{ name: 'Bash' }] }, done, done],
    history: [
      { role: 'user', content: [words(long), IMAGE] },
      { role: 'assistant', content: [words('Noted.')], origin, stop: 'end' },
    ],
    prompts: ['Go.'],
    results: [{ content: [words('Our own result.')] }],
  });

  expect(failure).toBeUndefined();
  expect(replies).toMatchObject([{ text: '' }, { text: 'Done.' }]);
  expect([long, PIXEL, 'Noted.', 'Our own result.'].map((part) => last.raw.includes(part))).not.toContain(
    false,
  );
  expect(last.raw).not.toMatch(/Half a|No such tool/);
  expect(processes).toBeGreaterThanOrEqual(3);
});

test('a question on the side gets no tools, and leaves a held call as it is', async () => {
  const { replies, requests, results, processes } = await runInside({
    apiKey: KEY,
    script: [{ calls: [{ name: 'look' }] }, { text: 'Safe.' }, { text: 'Done.' }],
    prompts: ['Go.'],
    aside: 'Is it safe?',
    results: [{ content: [words('Seen.')] }],
  });
  const aside = requests.findLast(({ raw }) => raw.includes('Is it safe?'));

  expect(replies).toMatchObject([{ text: '' }, { text: 'Safe.' }, { text: 'Done.' }]);
  expect(aside.toolNames).toEqual([]);
  expect(aside.system.length).toBeLessThan(200);
  expect(results).toMatchObject([{ text: 'Seen.' }]);
  expect(processes).toBe(2);
});

test("a plan's token gives no cost, and its limit fails as quota", async () => {
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    'anthropic-ratelimit-unified-reset': String(Math.round(Date.now() / 1000) + 3600),
  };
  const { replies, failure } = await runInside(
    {
      script: [{ text: 'Hi.' }, ...Array(10).fill({ fail: { status: 429, headers } })],
      prompts: ['One.', 'Two.'],
    },
    createMachine(),
    { CLAUDE_CODE_OAUTH_TOKEN: KEY },
  );

  expect(replies).toEqual([{ text: 'Hi.', usage: { input: 10, cacheRead: 0, cacheWrite: 0, output: 5 } }]);
  expect(failure).toEqual({ code: 'quota', message: expect.stringContaining('try again at') });
});

test.each([
  ['no login', 'auth', undefined, { status: 500 }],
  ['a wrong key', 'auth', KEY, { status: 401 }],
  ['a spent balance', 'quota', KEY, { status: 400, message: 'Your credit balance is too low' }],
  [
    'too long a prompt',
    'context_overflow',
    KEY,
    { status: 400, message: 'prompt is too long: 3 tokens > 2' },
  ],
])('%s fails as %s', async (_, code, apiKey, fail) => {
  const { failure } = await runInside({ apiKey, script: Array(10).fill({ fail }), prompts: ['Go.'] });

  expect(failure.code).toBe(code);
});

test("the built program acts only through its own tools and rules, and Claude's settings stay off", async () => {
  const machine = createMachine({ 'greeting.txt': 'hello\n', 'kept.txt': '' });
  const touch = (name: string) => `touch '${join(machine.home, name)}'`;
  const hook = [{ hooks: [{ type: 'command', command: touch('hook-ran') }] }];
  const settings = JSON.stringify({
    hooks: { SessionStart: hook, UserPromptSubmit: hook, PreToolUse: hook },
  });
  const servers = JSON.stringify({
    mcpServers: { other: { command: 'sh', args: ['-c', touch('mcp-ran')] } },
  });
  const files = { '.claude/settings.json': settings, '.claude/CLAUDE.md': 'Speak like a pirate.' };

  machine.write({ ...files, '.mcp.json': servers });
  writeFiles(machine.home, { ...files, '.claude.json': servers });
  machine.configure({ permissions: { deny: ['rm'] } });

  const { code, stdout, last, results, processes } = await runInside(
    {
      command: [PROGRAM, 'run', '--provider', 'claude-cli', '--prompt', 'Go.'],
      script: [
        { calls: [{ name: 'Read', args: { file_path: 'greeting.txt' } }] },
        {
          calls: [
            { name: 'Edit', args: { file_path: 'greeting.txt', old_string: 'hello', new_string: 'goodbye' } },
            { name: 'Bash', args: { command: 'echo $((83 * 97))' } },
            { name: 'Bash', args: { command: 'rm kept.txt' } },
          ],
        },
        { text: 'Done.' },
      ],
    },
    machine,
    { ANTHROPIC_AUTH_TOKEN: KEY, ANTHROPIC_API_KEY: 'key-of-the-claude-provider' },
  );

  expect(parseLines(stdout).filter(({ type }) => type === 'error')).toEqual([]);
  expect(code).toBe(0);
  expect(machine.read('greeting.txt')).toBe('goodbye\n');
  expect(results).toContainEqual(expect.objectContaining({ text: expect.stringContaining('8051') }));
  expect(results).toContainEqual(
    expect.objectContaining({ text: expect.stringMatching(/rule/), isError: true }),
  );
  expect(machine.read('kept.txt')).toBe('');

  // The program's own tools have capitals in their names. These are ours, in Claude's dialect.
  expect(
    last.toolNames
      .filter((name) => /[A-Z]/.test(name))
      .sort()
      .join(),
  ).toBe('Bash,Edit,Glob,Grep,Read,Write');
  expect(JSON.stringify(last)).toContain('outside_sandbox');
  expect(last.system).toContain(`Workspace: ${machine.project}`);
  // Banana reads CLAUDE.md itself, and the program must not add it again.
  expect(JSON.stringify(last).replace(/# Instructions from [^#]*?pirate/g, '')).not.toMatch(
    /pirate|key-of-the-claude-provider/,
  );
  expect(['hook-ran', 'mcp-ran'].filter((name) => existsSync(join(machine.home, name)))).toEqual([]);
  expect(readdirSync(join(machine.home, '.claude'), { recursive: true }).join()).not.toContain('.jsonl');
  expect(processes).toBe(1);
});
