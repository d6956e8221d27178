import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resultsSent, serverFlags } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';

const CHECKOUT = fileURLToPath(new URL('../../..', import.meta.url));
const EXAMPLE = join(CHECKOUT, 'examples/plugin');
const OFFLINE = { npm_config_offline: 'true', npm_config_update_notifier: 'false' };

vi.setConfig({ testTimeout: 180_000 });

const listed = (machine) => JSON.parse(readFileSync(join(machine.configDirectory, 'plugins.json'), 'utf8'));

/** A registry on loopback that has the example, and nothing else. */
async function registryWithExample(machine) {
  const cwd = temporaryDirectory();
  const file = execFileSync('npm', ['pack', '--silent', EXAMPLE], {
    cwd,
    env: { ...machine.env, ...OFFLINE },
  });
  const path = join(cwd, file.toString().trim());
  const tarball = readFileSync(path);
  const name = 'banana-plugin-example';
  const server = createServer((request, response) => {
    const dist = { tarball: `${url}/example.tgz`, shasum: createHash('sha1').update(tarball).digest('hex') };
    const versions = { '1.0.0': { name, version: '1.0.0', dist } };
    const body = {
      '/example.tgz': tarball,
      [`/${name}`]: JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions }),
    }[request.url ?? ''];

    response.writeHead(body ? 200 : 404).end(body ?? '{}');
  }).listen(0, '127.0.0.1');

  await once(server, 'listening');
  onTestFinished(() => void server.close());

  const url = `http://127.0.0.1:${server.address().port}`;

  return { path, env: { npm_config_registry: url, npm_config_update_notifier: 'false' } };
}

test('the example installs from its folder, and all five of its parts work at the next start', async () => {
  const machine = createMachine();
  const server = await modelServer([
    { calls: [{ name: 'count_words', args: { text: 'one two three' } }] },
    { text: 'There are three.' },
  ]);
  const first = await openChat(machine, server, { env: OFFLINE });

  machine.configure({ showWordCount: true });

  expect((await first.command(`/plugin add "${EXAMPLE}"`)).text).toContain('Added banana-plugin-example.');
  expect((await first.command('/plugin list')).text).toBe(
    'banana-plugin-example 1.0.0: loads at the next start',
  );

  const run = await machine.run(['-p', 'tldr this', '--yolo', ...serverFlags(server)]);

  expect(run.stdout).toBe('There are three.\n\n(3 words)\n');
  expect(server.requests[0].messages.at(-1).text).toBe('Summarise in three lines: this');
  expect(resultsSent(server)).toEqual(['{"words":3}']);
  expect((await machine.run(['-p', 'hi', '--provider', 'echo', '--model', 'loud'])).stdout).toMatch(/^HI\n/);

  const second = await openChat(machine, server, { env: OFFLINE });

  expect((await second.command('/plugin')).text).toContain(': echo, /words, count_words, onBeforeMessage');

  await second.command('/plugin remove banana-plugin-example');

  expect(listed(machine)).toEqual([]);
  expect(existsSync(join(machine.configDirectory, 'plugins/node_modules/banana-plugin-example'))).toBe(false);
});

test('a package installs by name and version or from a tarball, and one that npm lacks shows the cause', async () => {
  const machine = createMachine();
  const { path, env } = await registryWithExample(machine);
  const chat = await openChat(machine, await modelServer([]), { env });

  await expect(chat.command('/plugin add absent')).rejects.toThrow(/npm failed:\n.*404/s);
  await chat.command('/plugin add banana-plugin-example@1.0.0');
  await chat.command(`/plugin add ${path}`);

  expect(listed(machine)).toEqual(['banana-plugin-example']);
});

test('a folder is copied, so it changes only when added again, and may then be deleted', async () => {
  const machine = createMachine({
    'a $(touch x)/package.json': '{"name":"@me/first","version":"1.0.0"}',
    'a $(touch x)/index.js': 'old',
    'b/package.json': '{"name":"second","version":"1.0.0"}',
  });
  const chat = await openChat(machine, await modelServer([]), { env: OFFLINE });
  const installed = () =>
    readFileSync(join(machine.configDirectory, 'plugins/node_modules/@me/first/index.js'), 'utf8');

  await chat.command('/plugin add ./a $(touch x)');
  machine.write({ 'a $(touch x)/index.js': 'new' });

  expect(installed()).toBe('old');

  await chat.command('/plugin add ./a $(touch x)');
  rmSync(join(machine.project, 'a $(touch x)'), { recursive: true });
  await chat.command('/plugin add ./b');

  expect(installed()).toBe('new');
  expect(listed(machine)).toEqual(['@me/first', 'second']);
});

test.each([
  ['add --global', 'is not a package'],
  ['add one two', 'is not a package'],
  ['add ./absent', 'There is no file or folder'],
  ['add mine', 'Write ./mine for the folder'],
  ['remove --all', 'There is no plugin --all'],
  ['add', 'Use /plugin add'],
  ['add some-name', 'Plugins need npm'],
])('/plugin %s is refused with its cause, where npm is not installed', async (argument, cause) => {
  const machine = createMachine({ 'mine/package.json': '{}' });
  const chat = await openChat(machine, await modelServer([]), { env: { PATH: temporaryDirectory() } });

  await expect(chat.command(`/plugin ${argument}`)).rejects.toThrow(cause);
});

test('the shipped types accept the example, and refuse a wrong use', () => {
  const folder = temporaryDirectory();

  cpSync(EXAMPLE, folder, { recursive: true });
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(CHECKOUT, join(folder, 'node_modules/banana'));
  writeFiles(folder, {
    'wrong.ts':
      "import type { Plugin } from 'banana/plugin';\nexport const p: Plugin = (api) => api.onAfterMessage(() => 1);",
  });

  const flags = ['--noEmit', '--strict', '--allowJs', '--module', 'nodenext', 'index.js', 'wrong.ts'];
  const { stdout } = spawnSync(join(CHECKOUT, 'node_modules/.bin/tsc'), flags, {
    cwd: folder,
    encoding: 'utf8',
  });

  expect(stdout.match(/^\S+(?=\(\d+,\d+\): error)/gm)).toEqual(['wrong.ts']);
  expect(stdout).toContain("'number' is not assignable");
});
