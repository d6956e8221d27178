import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readResult } from '../../../src/features/mcp/content.ts';
import { settingsOf } from '../../../src/features/mcp/settings.ts';
import { resultsSent, serverFlags } from '../../support/calls.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { configureServers, sample } from './setup.ts';

const STOCK_SERVER = `
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
    'tools/list': { tools: [{ name: 'stock', inputSchema: { type: 'object' } }] },
    'tools/call': {
      content: [{ type: 'text', text: 'Found 2.' }],
      structuredContent: { cwd: process.cwd(), data: process.env.DATA },
    },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: 'Unknown' } };

  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});`;

test('a server named by ~ starts, and the data beside its summary reaches the model', async () => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [{ name: 'stock', args: {} }] }, { text: 'Done.' }]);

  writeFiles(machine.home, { 'tools/stock.cjs': STOCK_SERVER });
  symlinkSync(process.execPath, join(machine.home, 'node'));
  configureServers(machine, {
    stock: { command: '~/node', args: ['~/tools/stock.cjs'], cwd: '~/tools', env: { DATA: '~/data' } },
  });
  await machine.run(['-p', 'Go.', '--yolo', ...serverFlags(server)]);

  expect(resultsSent(server)).toEqual([
    `Found 2.\n${JSON.stringify({ cwd: `${machine.home}/tools`, data: `${machine.home}/data` })}`,
  ]);
});

test("a short password that only the server's entry holds is hidden in its results", async () => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [{ name: 'environment', args: {} }] }, { text: 'Done.' }]);

  configureServers(machine, {
    db: { ...sample({ tools: ['environment'] }).entry, env: { DB_PASS: 'hunter2!' } },
  });
  await machine.run(['-p', 'Go.', '--yolo', ...serverFlags(server)]);

  expect(resultsSent(server)[0]).toContain('DB_PASS');
  expect(resultsSent(server)[0]).not.toContain('hunter2');
});

test('~ is expanded only where it stands for the home', () => {
  const kept = ['~bob/a', 'HEAD~1', 'a/~/b', 'host:~/a', 'pkg@~1.2', '~1.2', '-c', '~/run it'];
  const entry = {
    command: 'bash',
    args: ['~', '--root=~/a', ...kept],
    env: { PATH: '~/bin:/bin:~/more', URL: 'ssh://host:~/a' },
  };

  expect(
    settingsOf({ name: 's', place: '', entry }, { values: { userHome: '/h$&' }, withheld: [] }),
  ).toMatchObject({
    target: {
      args: ['/h$&', '--root=/h$&/a', ...kept],
      env: { PATH: '/h$&/bin:/bin:/h$&/more', URL: 'ssh://host:~/a' },
    },
  });
});

test.each([
  [['{\n "b": 2, "a": 1\n}'], { a: 1, b: 2 }, false],
  [['Summary', '{"a":1}'], { a: 1 }, false],
  [['Found: {"a":1}'], { a: 1 }, false],
  [['hello'], { result: 'hello' }, false],
  [['{"a": 1}', '{"a": 2}'], { result: [{ a: 1 }, { a: 2 }] }, false],
  [['{"a":1}'], { a: 1, b: 2 }, true],
  [['3'], { failures: 3 }, true],
  [[], { a: 1 }, true],
])('with the texts %j, is %j added: %s', (texts, structuredContent, isAdded) => {
  const content = texts.map((text) => ({ type: 'text' as const, text }));

  expect(readResult({ content, structuredContent }).text).toBe(
    [...texts, ...(isAdded ? [JSON.stringify(structuredContent)] : [])].join('\n'),
  );
});
