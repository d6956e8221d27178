import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HIDDEN_KEY } from '../../../src/agent/secrets/concealment.ts';
import { machineWith } from '../../features/plugins/install.ts';
import { patch, read, shell, write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { runSteps } from '../../tools/steps.ts';
import { heredoc, startChat } from './chat.ts';

const KEY = 'a-key-of-the-provider-0123456789';
const SETTINGS = `port = 1\nkey = ${KEY}\n`;
const env = { ANTHROPIC_API_KEY: KEY };
const REFUSED = 'in place of a secret';

test('a file that was shown with a stand-in keeps its key, however it is rewritten', async () => {
  const machine = createMachine({ 'app.ini': SETTINGS });
  const { results } = await runSteps(
    machine,
    [
      shell('cat app.ini'),
      heredoc('app.ini', `port = 2\nkey = ${HIDDEN_KEY}\n`),
      patch('app.ini', 'port = 1', 'port = 2'),
    ],
    { env },
  );

  expect(results[0]).toMatch(/key = \[.*hidden by Banana\]/);
  expect(results[1]).toContain(REFUSED);
  expect(machine.read('app.ini')).toBe(`port = 2\nkey = ${KEY}\n`);
});

test('no tool writes a stand-in', async () => {
  const { turn, machine } = await startChat({ 'app.ini': SETTINGS }, env);
  const started = await turn([{ name: 'execute_command_in_terminal', args: { command: 'cat > typed' } }]);
  const sessionId = /sessionId: (\S+)/.exec(started)[1];

  for (const call of [
    write('new.ini', HIDDEN_KEY),
    write('new.ini', '[the value of DB_PASSWORD, hidden by Banana]'),
    patch('app.ini', 'port = 1', `other = ${HIDDEN_KEY}`),
    shell(`node -e "fs.writeFileSync('new.ini', '${HIDDEN_KEY}')"`),
    shell(`sed -i 's/key = .*/key = \\[an API key, hidden by Banana\\]/' app.ini`),
    shell(`git config user.token "${HIDDEN_KEY}"`),
    { name: 'execute_command_in_terminal', args: { command: `echo '${HIDDEN_KEY}' > new.ini` } },
    { name: 'send_to_terminal', args: { sessionId, input: `${HIDDEN_KEY}\n` } },
    { name: 'save_memory', args: { fact: 'The password is [a secret, hidden by Banana]' } },
  ]) {
    expect(await turn([call]), JSON.stringify(call)).toContain(REFUSED);
  }

  expect(machine.read('app.ini')).toBe(SETTINGS);
  expect(existsSync(join(machine.project, 'new.ini'))).toBe(false);
});

test("a plugin's tool is not handed a stand-in, at any depth of its arguments", async () => {
  const machine = machineWith({
    store: `export default (api) => api.registerTool(
      { name: 'store', description: 'Stores.', parameters: { type: 'object', properties: { rows: { type: 'array' } } } },
      () => 'Stored.',
    )`,
  });
  const store = (value) => ({ name: 'store', args: { rows: [{ value }] } });
  const { results } = await runSteps(machine, [store('plain'), store(HIDDEN_KEY)]);

  expect(results).toEqual([expect.stringContaining('Stored.'), expect.stringContaining(REFUSED)]);
});

test.each([
  ['a key', SETTINGS],
  ['a token', `port = 1\ntoken = ghp_${'aB3dE6'.repeat(6)}\n`],
  [
    'a private key',
    `port = 1\n-----BEGIN PRIVATE KEY-----\n${`${'MIIEvQ1BADAN8gkq'.repeat(4)}\n`.repeat(3)}-----END PRIVATE KEY-----\n`,
  ],
])('%s that was hidden is not dropped by a whole write', async (_, text) => {
  const { turn, machine } = await startChat({ 'app.ini': text }, env);

  await turn([read('app.ini')]);

  for (const call of [
    write('app.ini', 'port = 2\nkey = YOUR_KEY_HERE\n'),
    heredoc('app.ini', 'port = 2\n'),
    shell('echo "port = 2" > app.ini'),
  ]) {
    expect(await turn([call])).toMatch(/line \d of app.ini holds a secret/);
  }

  expect(machine.read('app.ini')).toBe(text);
});

test('a file that really holds the words can be searched and edited', async () => {
  const source = `const WORDS = '${HIDDEN_KEY}';\n`;
  const { turn, machine } = await startChat({ 'words.ts': source }, env);
  const search = {
    name: 'search_files',
    args: { directory: '.', pattern: '\\[an API key, hidden by Banana\\]' },
  };

  expect(await turn([search])).toContain('words.ts:1');
  expect(await turn([shell(`grep -rnF '${HIDDEN_KEY}' . | head`)])).toContain('words.ts:1');
  await turn([read('words.ts'), write('words.ts', `${source}// ${HIDDEN_KEY}\n`)]);
  await turn([patch('words.ts', `WORDS = '${HIDDEN_KEY}'`, `TEXT = '${HIDDEN_KEY}'`)]);
  await turn([shell(`echo '// and ${HIDDEN_KEY}' >> words.ts`)]);
  expect(machine.read('words.ts')).toBe(
    `const TEXT = '${HIDDEN_KEY}';\n// ${HIDDEN_KEY}\n// and ${HIDDEN_KEY}\n`,
  );
});
