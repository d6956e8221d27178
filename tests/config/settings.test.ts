import { execFile } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { updateJsonFile } from '../../src/config/save.ts';
import { readSettingsFile } from '../../src/config/settings-file.ts';
import { serverFlags, write } from '../support/calls.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

function fileWith(content: string | Uint8Array) {
  const directory = temporaryDirectory();

  writeFiles(directory, { 'config.json': content });

  return join(directory, 'config.json');
}

test.each([
  ['a BOM', '\uFEFF{"model": "m"}'],
  ['CRLF and blank lines', '\r\n{\r\n\r\n"model": "m"\r\n}\r\n'],
  ['comments and a trailing comma', '// mine\n{ /* the best */ "model": "m", }'],
  ['a null', '{"model": "m", "provider": null}'],
])('a file with %s reads like a clean one', async (_name, content) => {
  expect(await readSettingsFile(fileWith(content))).toMatchObject({ settings: { model: 'm' }, warnings: [] });
});

test('quoted numbers and booleans, capitals in a choice and no-break spaces in a rule mean what they say', async () => {
  const typed = {
    maxCost: '2.5',
    maxSteps: '40',
    yolo: 'False',
    theme: 'Light ',
    permissions: { deny: ['git\u00a0push'] },
  };

  expect((await readSettingsFile(fileWith(JSON.stringify(typed)))).settings).toEqual({
    maxCost: 2.5,
    maxSteps: 40,
    yolo: false,
    theme: 'light',
    permissions: { deny: ['git push'] },
  });
});

test.each([
  ['a Markdown fence', '```json\n{}\n```', /:1: .*remove Markdown's/],
  ['curly quotes', '{"model": “m”}', /straight double quotes/],
  ['a no-break space between values', '{"model":\u00a0"m"}', /no-break/],
  ['a number that could mean two things', '{"maxCost": "1,500"}', /"maxCost" must be of type number/],
  [
    'a missing comma',
    '{\n"model": "m"\n"yolo": true\n}',
    /config\.json:3: not valid JSON \(comma expected\)/,
  ],
  ['a wrong type', '{\n"yolo": "no"\n}', /config\.json:2: "yolo" must be of type boolean/],
  ['a wrong choice', '{\n\n"theme": "blue"\n}', /config\.json:3: "theme" must be one of dark, light/],
  [
    'a rule that is not in a list',
    '{"permissions": {\n"deny": "rm"}}',
    /:2: "permissions\.deny" must be of type array/,
  ],
  ['a misspelled permissions key', '{\n"permisions": {"deny": ["rm"]}}', /:2: "permisions" is not a setting/],
  [
    'a misspelled deny key',
    '{"permissions": {\n"denied": ["rm"]}}',
    /:2: "permissions\.denied" is not one of/,
  ],
  [
    'rules at the top level',
    '{"deny": ["rm"]}',
    /:1: "deny" is not a setting; rules go inside "permissions"/,
  ],
  ['a repeated key', '{"permissions": {"deny": ["rm"],\n"deny": []}}', /:2: "deny" appears twice/],
  ['a URL for a sandbox host', '{"sandbox": {"allowedHosts": ["https://a.test"]}}', /must be a host such as/],
  ['an array at the top', '[]', /one JSON object/],
  ['UTF-16', Buffer.from('\uFEFF{"model": "m"}', 'utf16le'), /save the file as UTF-8/],
  ['endless nesting', `{"a":${'['.repeat(100_000)}`, /nested deeper than 64/],
])('%s is an error that names the place, and the file is never reset', async (_name, content, message) => {
  const path = fileWith(content);

  await expect(readSettingsFile(path)).rejects.toThrow(message);
  expect(readFileSync(path)).toEqual(Buffer.from(content));
});

test('a misspelled key is named with its line and likely meaning; a foreign key is left in peace', async () => {
  const path = fileWith(
    '{\n"Provider": "claude",\n"modle": "m",\n"myPlugin": 1,\n"providers": {"ollama": {"base_url": "x"}}}',
  );

  expect((await readSettingsFile(path)).warnings).toEqual([
    expect.stringMatching(/config\.json:2: "Provider".*Did you mean "provider"/),
    expect.stringMatching(/config\.json:3: "modle".*Did you mean "model"/),
    expect.stringMatching(/config\.json:5: "base_url".*Did you mean "baseUrl"/),
  ]);
});

test('ten processes that save at once lose no update', async () => {
  const path = fileWith('{}');
  const source = new URL('../../src/config/save.ts', import.meta.url).href;
  const names = Array.from({ length: 10 }, (_, index) => `writer${index}`);
  const program = `
    const { updateJsonFile } = await import(${JSON.stringify(source)});
    for (let round = 1; round <= 5; round++) await updateJsonFile(process.argv[1], () => [[[process.argv[2] + '-' + round], true]]);`;
  const options = { env: { PATH: process.env.PATH, HOME: temporaryDirectory() } };

  await Promise.all(
    names.map((name) =>
      promisify(execFile)(
        process.execPath,
        ['--import', 'tsx', '--input-type=module', '-e', program, path, name],
        options,
      ),
    ),
  );

  expect(Object.keys(JSON.parse(readFileSync(path, 'utf8')))).toHaveLength(50);
});

test('a save keeps comments, unknown keys and a symlink', async () => {
  const target = fileWith('{\n  // mine\n  "other": [1],\n  "model": "a"\n}\n');
  const link = join(temporaryDirectory(), 'config.json');

  symlinkSync(target, link);
  await updateJsonFile(link, () => [[['model'], 'b']]);

  expect(readFileSync(target, 'utf8')).toBe('{\n  // mine\n  "other": [1],\n  "model": "b"\n}\n');
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
});

test('a save refuses a broken file rather than replace it', async () => {
  const path = fileWith('{"permissions": {"deny": ["rm"]');

  await expect(updateJsonFile(path, () => [[['model'], 'b']])).rejects.toThrow('not valid JSON');
  expect(readFileSync(path, 'utf8')).toBe('{"permissions": {"deny": ["rm"]');
});

test.each([
  ['XDG_CONFIG_HOME', 'banana-code'],
  ['BANYA_CONFIG_DIR', ''],
])('%s moves the settings and chats, and a run never writes to config.json', async (variable, below) => {
  const machine = createMachine();
  const server = await modelServer([{ text: 'Hello.' }]);
  const base = temporaryDirectory();
  const directory = join(base, below);

  mkdirSync(directory, { recursive: true });
  writeFiles(directory, { 'config.json': '{"planMode": true}' });
  await machine.run(['-p', 'hi', '--yolo', ...serverFlags(server)], { env: { [variable]: base } });

  expect(server.requests[0]?.system).toContain('Mode: plan');
  expect(readdirSync(join(directory, 'chats')).filter((name) => name.endsWith('.jsonl'))).toHaveLength(1);
  expect(readFileSync(join(directory, 'config.json'), 'utf8')).toBe('{"planMode": true}');
  expect(existsSync(machine.configDirectory)).toBe(false);
});

test('XDG_DATA_HOME moves the checkpoints, and nothing is written under the home directory', async () => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [write('a.txt', 'a')] }, { text: 'Done.' }]);
  const env = { XDG_CONFIG_HOME: temporaryDirectory(), XDG_DATA_HOME: temporaryDirectory() };

  await machine.run(['-p', 'hi', '--yolo', ...serverFlags(server)], { env });

  expect(readdirSync(join(env.XDG_DATA_HOME, 'banana-code'))).toContain('checkpoints');
  expect(readdirSync(machine.home)).toEqual([]);
});

test('banana config prints the merged settings and where the key comes from, but no secret', async () => {
  const project = { voice: { model: 'b' }, permissions: { allow: ['make'] } };
  const machine = createMachine({ '.banana/settings.local.json': JSON.stringify(project) });
  const env = { ANTHROPIC_API_KEY: 'sk-env', XDG_DATA_HOME: '/data' };

  machine.configure({
    provider: 'claude',
    apiKey: 'sk-config',
    voice: { groqApiKey: 'sk-groq', model: 'a' },
    permissions: { allow: ['ls'], deny: ['rm'] },
  });

  const { stdout } = await machine.run(['config', '--trust', '--llm-url', 'http://me:sk-url@127.0.0.1:9'], {
    env,
  });

  expect(stdout).not.toContain('sk-');
  expect(JSON.parse(stdout)).toMatchObject({
    provider: 'claude',
    apiKeySource: 'ANTHROPIC_API_KEY',
    voice: { groqApiKey: '****', model: 'b' },
    permissions: { allow: ['make'], deny: ['rm'] },
    paths: { data: '/data/banana-code' },
  });
});
