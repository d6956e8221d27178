import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dialectOf } from '../../src/tools/dialects/index.ts';
import { patch, read, resultsSent, shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const MAX_FIRST_REQUEST_BYTES = 16_000;
const CLAUDE = { provider: 'claude', model: 'claude-sonnet-5-5' };
const GEMINI = { provider: 'gemini', model: 'gemini-3-pro' };
const GPT = { provider: 'openai', model: 'gpt-5.5' };
const PLAIN = { provider: 'llm-server', model: 'scripted' };

const call = (name: string, args: object) => ({ name, args });
const envelope = (body: string) => `*** Begin Patch\n${body}\n*** End Patch`;
const applying = (body: string) => call('apply_patch', { input: envelope(body) });
const UPDATE = '*** Update File: a.txt\n-one\n+two';
const ADD = '*** Add File: new.txt\n+"new"';

async function runCalls(choice, calls, { files = {}, config = {}, decision = 'once' } = {}) {
  const machine = createMachine({ 'a.txt': 'one\n', ...files });
  const server = await modelServer(({ messages }) =>
    messages.at(-1)?.role === 'tool' || calls.length === 0 ? { text: 'Done.' } : { reasoning: 'Hm.', calls },
  );

  machine.configure(config);

  const chat = await openChat(machine, server, {
    choice: { ...choice, baseUrl: server.url },
    answer: (question) => (question.kind === 'approve' ? { decision } : true),
  });

  expect((await chat.send('Go')).outcome).toBe('done');

  return { ...chat, machine, server, results: resultsSent(server) };
}

test.each([
  ['claude', ['claude-opus-5', 'anthropic/claude-sonnet-5', 'us.anthropic.claude-haiku-4-5-v1:0', 'sonnet']],
  ['gemini', ['gemini-3-pro', 'google/gemini-3-flash']],
  ['gpt', ['gpt-5.5', 'openai/gpt-6', 'codex-mini-latest']],
  ['banana', ['gpt-oss-120b', 'gpt-4o', 'gpt-35-turbo', 'gemma-3', 'qwen3-claude-distill', 'opus-mt']],
])('%s is the dialect of %j', (dialect, models) => {
  expect(models.map(dialectOf)).toEqual(models.map(() => dialect));
});

const OFFERS = {
  banana: [['read_file', 'patch_file', 'write_file'], /apply_patch/],
  claude: [
    ['Read', 'Edit', 'Write', 'Bash', 'Grep', 'Glob'],
    /\b(read_file|patch_file|write_file|search_files|execute_command|filepath|oldText)\b/,
  ],
  gemini: [
    ['read_file', 'replace', 'run_shell_command', 'grep_search', 'glob'],
    /\b(patch_file|search_files|execute_command|filepath|oldText)\b/,
  ],
  gpt: [['apply_patch', 'read_file'], /patch_file|write_file/],
};

test.each(
  Object.keys(OFFERS).flatMap((dialect) => [CLAUDE, GEMINI, GPT, PLAIN].map((choice) => [dialect, choice])),
)('the first request in the dialect %s to %j names only its tools, within 16 KB', async (dialect, choice) => {
  const { server } = await runCalls(choice, [], { config: { dialect } });
  const [{ raw, toolNames }] = server.requests;

  expect(server.refusals).toEqual([]);
  expect(toolNames).toEqual(expect.arrayContaining(OFFERS[dialect][0]));
  expect(raw).not.toMatch(OFFERS[dialect][1]);
  expect(Buffer.byteLength(raw)).toBeLessThanOrEqual(MAX_FIRST_REQUEST_BYTES);
});

test.each([CLAUDE, GEMINI, GPT, PLAIN])(
  'every shape is taken from $model, told under our name, and replayed as written',
  async (choice) => {
    const calls = [
      call('Edit', { file_path: 'a.txt', old_string: 'one', new_string: 'x\nx' }),
      call('replace', {
        file_path: 'a.txt',
        instruction: 'Why',
        old_string: 'x',
        new_string: 'y',
        allow_multiple: true,
      }),
      applying('*** Update File: a.txt\n y\n y\n+"z"'),
      call('read_file', { file_path: 'a.txt', start_line: 3, end_line: 3 }),
      call('exec_command', { cmd: 'cat a.txt', workdir: '.', yield_time_ms: 1000 }),
      call('Grep', { pattern: 'z' }),
      call('Edit', { file_path: 'made.txt', old_string: '', new_string: 'made' }),
    ];
    const { server, events, results, machine } = await runCalls(choice, calls);
    const names = events.flatMap((event) => (event.type === 'tool_start' ? event.call.name : []));
    const replayed = server.requests[1].messages.flatMap((message) => message.calls ?? []);

    expect(server.refusals).toEqual([]);
    expect(names.join()).toBe(
      'patch_file,patch_file,apply_patch,read_file,execute_command,search_files,patch_file',
    );
    expect(replayed.map(({ name, args }) => ({ name, args }))).toEqual(calls);
    expect(results.slice(3, 6)).toEqual([
      expect.stringMatching(/^3\t"z"/),
      'Exit code 0\ny\ny\n"z"',
      'a.txt',
    ]);
    expect(machine.read('made.txt')).toBe('made');
  },
);

test('a chat that changes model shows the new one its own spelling, and a resume changes nothing', async () => {
  const edit = call('Edit', { file_path: 'a.txt', old_string: 'one', new_string: 'two' });
  const { machine, client, id } = await runCalls(CLAUDE, [edit]);
  const server = await modelServer(() => ({ text: 'Done.' }));

  await client.close();

  for (const choice of [GEMINI, PLAIN, CLAUDE]) {
    const chat = await openChat(machine, server, { resume: id, choice: { ...choice, baseUrl: server.url } });

    await chat.send('Again');
    await chat.client.close();
  }

  expect(server.refusals).toEqual([]);
  expect(
    server.requests.map(({ messages }) => messages.flatMap((message) => message.calls ?? [])),
  ).toMatchObject([[{ ...edit, name: 'replace' }], [patch('a.txt', 'one', 'two')], [edit]]);
});

test("errors use the model's names, and a file's own words stay as they are", async () => {
  const { results } = await runCalls(
    CLAUDE,
    [
      call('Edit', { file_path: 'b.txt', new_string: 'x', mode: 1 }),
      call('Edit', { file_path: 'b.txt', old_string: 'call read_file with newText!', new_string: 'x' }),
      call('Write', { file_path: 'a.txt', content: 'x' }),
      call('Read', { file_path: 'read_file.py' }),
      call('Bash', { command: 'cat b.txt' }),
      call('Glob', {}),
    ],
    { files: { 'b.txt': 'call read_file with oldText\n' } },
  );

  expect(results[0]).toMatch(
    /`old_string` is missing; `mode` is not a parameter \(they are file_path, old_.*the Edit schema/,
  );
  expect(results[1]).toMatch(/old_string was not found.*1\tcall read_file with oldText/s);
  expect(results[2]).toContain('Read it with Read before you replace it, or change a part with Edit.');
  expect(results[3]).toBe('read_file.py does not exist. Find the path with list_directory, or with Glob.');
  expect(results[4]).toBe('Exit code 0\ncall read_file with oldText');
  expect(results[5]).toContain('`pattern` is missing');
});

test('on Responses a patch is a custom tool, and one turn of it is in the receipt and can be undone', async () => {
  const moving = `${ADD}\n*** Update File: a.txt\n*** Move to: b.txt\n-one\n+two`;
  const { server, machine, events, questions, command } = await runCalls(GPT, [applying(moving)]);
  const { tools, input } = server.requests[1].body;

  expect(server.refusals).toEqual([]);
  expect(tools[0]).toEqual({ type: 'custom', name: 'apply_patch', description: expect.any(String) });
  expect(input.slice(-2)).toMatchObject([
    { type: 'custom_tool_call', input: envelope(moving) },
    { type: 'custom_tool_call_output' },
  ]);
  expect(questions).toHaveLength(1);
  expect(events.find(({ type }) => type === 'receipt').receipt.files.map(({ path }) => path)).toEqual([
    'a.txt',
    'b.txt',
    'new.txt',
  ]);

  await command('/undo');

  expect(machine.read('a.txt')).toBe('one\n');
  expect(['b.txt', 'new.txt'].filter((name) => existsSync(join(machine.project, name)))).toEqual([]);
});

test('a model that takes no custom tool gets the patch as a function', async () => {
  const { server, machine } = await runCalls({ ...GPT, model: 'gpt-4.1' }, [applying(UPDATE)], {
    config: { dialect: 'gpt' },
  });

  expect(server.refusals).toEqual([expect.stringContaining("'custom'")]);
  expect(server.requests.at(-1).body.tools[0]).toMatchObject({
    type: 'function',
    parameters: { required: ['input'] },
  });
  expect(machine.read('a.txt')).toBe('two\n');
});

test.each([
  shell(`cd sub && apply_patch <<'EOF'\n${envelope(ADD)}\nEOF\n`),
  call('Bash', { command: `cd 'sub' && applypatch <<PATCH\n${envelope(ADD)}\nPATCH` }),
  call('shell', { command: ['apply_patch', envelope(ADD)], workdir: 'sub' }),
])('a patch sent to the shell as %j is the tool', async (sent) => {
  const { machine, questions } = await runCalls(PLAIN, [sent]);

  expect(questions).toMatchObject([{ toolName: 'apply_patch' }]);
  expect(machine.read('sub/new.txt')).toBe('"new"\n');
});

test('a patch in the shell with a command after it is refused whole', async () => {
  const { results } = await runCalls(PLAIN, [shell(`apply_patch <<'EOF'\n${envelope(ADD)}\nEOF\nls`)]);

  expect(results[0]).toContain('Send the patch alone');
});

test.each([
  ['tool:patch_file', `${ADD}\n${UPDATE}`],
  ['tool:write_file', `${UPDATE}\n${ADD}`],
  ['tool:patch_file', '*** Delete File: a.txt'],
  ['tool:apply_patch', UPDATE],
  ['write:new.txt', '*** Update File: a.txt\n*** Move to: new.txt'],
  ['read:a.txt', '*** Update File: a.txt\n*** Move to: new.txt'],
])('the rule that denies %s stops the patch %j', async (rule, body) => {
  const { results, machine } = await runCalls(GPT, [applying(body)], {
    config: { permissions: { deny: [rule] } },
  });

  expect(results[0]).toMatch(/^Not run: .*rule/);
  expect(machine.read('a.txt')).toBe('one\n');
});

test('a rule that allows patch_file allows an update, but not a new file or a protected one', async () => {
  const { questions } = await runCalls(
    GPT,
    [applying(UPDATE), applying(ADD), applying('*** Update File: .env\n-A=1\n+A=2')],
    {
      files: { '.env': 'A=1\n' },
      config: { permissions: { allow: ['tool:patch_file'] } },
    },
  );

  expect(questions).toMatchObject([{ display: { subject: 'new.txt' } }, { personOnly: true }]);
});

test('a patch cannot replace what the model has not seen, nor leave a placeholder', async () => {
  const { results } = await runCalls(
    GPT,
    [
      applying('*** Add File: a.txt\n+x'),
      applying('*** Delete File: a.txt\n*** Add File: a.txt\n+x'),
      applying('*** Update File: b.js\n*** Move to: a.txt'),
      applying('*** Update File: b.js\n-first();\n-second();\n-third();\n+// ... rest unchanged'),
      applying(ADD),
      applying('*** Add File: new.txt\n+again'),
    ],
    { files: { 'b.js': 'first();\nsecond();\nthird();\n' } },
  );

  expect(results.map((text) => /have not read it|would be lost|Success/.exec(text)?.[0])).toEqual([
    ...Array(3).fill('have not read it'),
    ...['would be lost', 'Success', 'Success'],
  ]);
});

test("hooks for the two writing tools are each told of a patch's own files, and can stop it", async () => {
  const hook = (matcher: string) => ({
    matcher,
    command: `cat >> "$HOME/${matcher}"; ! grep -q stop.txt "$HOME/${matcher}" || exit 2`,
  });
  const { machine, results } = await runCalls(
    GPT,
    [applying(`${UPDATE}\n${ADD}`), applying('*** Add File: stop.txt\n+x')],
    { config: { hooks: { beforeTool: [hook('patch_file'), hook('write_file')] } } },
  );
  const told = (tool: string) =>
    readFileSync(join(machine.home, tool), 'utf8').match(/(?<="filepath":")[^"]+/g);

  expect([told('patch_file'), told('write_file')]).toEqual([['a.txt'], ['new.txt', 'stop.txt']]);
  expect(results).toEqual([expect.stringContaining('Success'), expect.stringContaining('a hook blocked')]);
});

test('with usePatchFile off, a GPT model gets write_file and no patch', async () => {
  const { server, results } = await runCalls(GPT, [applying(UPDATE), read('a.txt')], {
    config: { usePatchFile: false },
  });

  expect(server.requests[0].toolNames.filter((name) => /patch|write/.test(name))).toEqual(['write_file']);
  expect(results).toEqual([expect.stringContaining('no tool named "apply_patch"'), '1\tone']);
});

test("each agent's ways to search give what they ask for", async () => {
  const searches = [
    [
      call('search_files', { directory: '.', pattern: 'beta', context: 1 }),
      'b.py-1- alpha\nb.py:2: beta\nb.py-3- 4:gamma\nc.js:1: Beta(\nc.js:2: beta',
    ],
    [call('search_files', { directory: '.', pattern: 'beta', names_only: true }), 'b.py\nc.js'],
    [call('Grep', { pattern: 'beta', output_mode: 'count', '-i': true }), 'b.py:1\nc.js:2'],
    [
      call('Grep', { pattern: 'beta', type: 'py', glob: '*.{py,js}', '-B': 1 }),
      'b.py-1- alpha\nb.py:2: beta',
    ],
    [call('Grep', { pattern: 'beta', output_mode: 'content', offset: 1, head_limit: 1 }), 'c.js:2: beta'],
    [
      call('Grep', { pattern: 'alpha.+beta', output_mode: 'content', multiline: true }),
      'b.py:1: alpha\nb.py:2: beta',
    ],
    [call('grep_search', { pattern: 'beta(', fixed_strings: true }), 'c.js:1: Beta('],
    [
      call('grep_search', { pattern: 'beta', include_pattern: '*.js', exclude_pattern: '\\(' }),
      'c.js:2: beta',
    ],
    [call('grep_search', { pattern: 'beta', no_ignore: true, names_only: true }), 'b.py\nc.js\nout.log'],
    [call('Glob', { pattern: '**/*.py' }), 'b.py'],
    [call('glob', { pattern: '*.log', respect_git_ignore: false }), 'out.log'],
  ];
  const files = {
    'b.py': 'alpha\nbeta\n4:gamma\n',
    'c.js': 'Beta(\nbeta\n',
    '.gitignore': '*.log',
    'out.log': 'beta',
  };
  const { results } = await runCalls(
    PLAIN,
    searches.map(([sent]) => sent),
    { files },
  );

  expect(results).toEqual(searches.map(([, expected]) => expected));
});
