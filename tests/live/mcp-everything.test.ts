/** The reference server, over each transport. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { configureServers, mcpChat } from '../features/mcp/setup.ts';
import { createMachine } from '../support/machine.ts';
import { mcpPrograms } from './mcp-supplies.ts';

const program = mcpPrograms();

async function serve(transport: string, path: string) {
  const probe = createServer();

  await once(probe.listen(0, '127.0.0.1'), 'listening');

  const { port } = probe.address() as AddressInfo;

  await once(probe.close(), 'close');

  const child = spawn(process.execPath, [program('mcp-server-everything'), transport], {
    env: { PORT: `${port}` },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let said = '';

  onTestFinished(() => void child.kill('SIGKILL'));
  child.stderr.on('data', (text) => {
    said += text;
  });
  await expect.poll(() => said, { timeout: 60_000 }).toContain(`port ${port}`);

  return { entry: { url: `http://127.0.0.1:${port}${path}` }, kill: () => child.kill('SIGKILL') };
}

const TRANSPORTS = {
  stdio: async () => ({
    entry: { command: process.execPath, args: [program('mcp-server-everything')] },
    kill: undefined,
  }),
  'streamable HTTP': () => serve('streamableHttp', '/mcp'),
  'SSE, detected': () => serve('sse', '/sse'),
};

test.each(Object.entries(TRANSPORTS))(
  'tools, images, progress, prompts and resources work over %s',
  async (_, start) => {
    const machine = createMachine();
    const { entry, kill } = await start();

    configureServers(machine, { all: entry });

    const chat = await mcpChat(machine);
    const progress = () => chat.events.flatMap((event) => (event.type === 'tool_output' ? event.text : []));

    expect(await chat.search('add two numbers')).toMatch(/^## get-sum /);
    expect(Buffer.byteLength(chat.model.requests[0]?.raw ?? '')).toBeLessThan(16_000);
    expect(await chat.throughPair('get-sum', { a: 2, b: 40 })).toContain('42');
    expect(await chat.throughPair('get-sum', { a: 'two' })).toMatch(/invalid/i);
    expect(await chat.throughPair('get-structured-content', { location: 'Chicago' })).toContain(
      'temperature',
    );

    await chat.throughPair('get-tiny-image');
    expect(chat.model.requests.at(-1)?.raw).toContain('data:image/png;base64,');

    await chat.throughPair('trigger-long-running-operation', { duration: 0.6, steps: 3 });
    expect(progress()).toContain('1/3\n');

    expect(await chat.command('/all:args-prompt Oslo')).toMatchObject({
      send: { text: expect.stringContaining('Oslo') },
    });

    const [suggestion] = await chat.client.suggest(chat.id, 'all:demo');

    await chat.send(`Compare ${suggestion?.value} with @all:demo://resource/dynamic/text/7.`);
    expect(chat.model.requests.at(-1)?.raw).toMatch(
      /# Everything Server.*Resource 7: This is a plaintext resource/,
    );
    expect(chat.notices).toEqual([]);

    if (kill) {
      const before = progress().length;
      const call = chat.throughPair('trigger-long-running-operation', { duration: 100, steps: 500 });

      await expect.poll(() => progress().length, { timeout: 30_000 }).toBeGreaterThan(before);
      kill();
      expect(await call).toContain('not sent again');
    }
  },
);
