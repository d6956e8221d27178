/** A small real server. Run as a program it speaks stdio, with its options as JSON in the first argument. */
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Server } from '@modelcontextprotocol/server';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const PAGE_SIZE = 50;
const text = (...lines) => ({ content: lines.map((line) => ({ type: 'text', text: line })) });

function linkOf(descriptor) {
  try {
    return readlinkSync(`/proc/self/fd/${descriptor}`);
  } catch {
    return '';
  }
}

/** `tools` are names or whole definitions. A tool with no behaviour below answers with its name and arguments. */
export function sampleServer({ tools = ['echo'], label = 'sample', log = () => {}, die } = {}) {
  const capabilities = { tools: { listChanged: true }, prompts: {}, resources: {} };
  const server = new Server({ name: label, version: '1' }, { capabilities });
  const listed = tools.map((tool) => ({
    description: 'A sample tool.',
    inputSchema: { type: 'object', properties: { text: { type: 'string' } } },
    ...(typeof tool === 'string' ? { name: tool } : tool),
  }));
  const progress = ({ mcpReq }, step) =>
    mcpReq.notify({
      method: 'notifications/progress',
      params: { progressToken: mcpReq._meta.progressToken, progress: step, total: 2, message: 'working' },
    });
  const behaviours = {
    picture: () => ({
      content: [
        ...text('first').content,
        { type: 'image', mimeType: 'image/jpeg', data: PIXEL },
        { type: 'image', mimeType: 'image/png', data: 'AAAA' },
        ...text('second').content,
      ],
    }),
    fail: () => ({ ...text('no such row'), isError: true }),
    flood: ({ bytes }) => text(`start\n${'x'.repeat(bytes)}\nend`),
    environment: () => text(JSON.stringify(process.env)),
    descriptors: () => text(...readdirSync('/proc/self/fd').map(linkOf)),
    async die(_args, context) {
      await progress(context, 1);
      await sleep(100);
      die();

      return new Promise(() => {});
    },
    async wait(_args, context) {
      context.mcpReq.signal.addEventListener('abort', () => log('cancelled'));
      await progress(context, 1);

      return new Promise(() => {});
    },
    async grow() {
      listed.push({ name: 'sprout', inputSchema: { type: 'object' } });
      await server.sendToolListChanged();

      return text('grown');
    },
    async form() {
      const properties = { city: { type: 'string' }, days: { type: 'integer' }, hotel: { type: 'boolean' } };
      const requestedSchema = { type: 'object', properties, required: ['city', 'days'] };

      return text(JSON.stringify(await server.elicitInput({ message: 'Where to?', requestedSchema })));
    },
  };

  server.setRequestHandler('tools/list', ({ params }) => {
    const end = Number(params?.cursor ?? 0) + PAGE_SIZE;

    return {
      tools: listed.slice(end - PAGE_SIZE, end),
      ...(end < listed.length && { nextCursor: `${end}` }),
    };
  });
  server.setRequestHandler('tools/call', ({ params: { name, arguments: args } }, context) => {
    log(name);

    return behaviours[name]?.(args, context) ?? text(`${label} ran ${name} ${JSON.stringify(args)}`);
  });
  server.setRequestHandler('prompts/list', () => ({
    prompts: [
      {
        name: 'review',
        description: 'Review a file',
        arguments: [{ name: 'file', required: true }, { name: 'focus' }],
      },
    ],
  }));
  server.setRequestHandler('prompts/get', ({ params: { arguments: args } }) => ({
    messages: [
      { role: 'user', content: text(`Review @${args.file} for ${args.focus ?? 'bugs'}.`).content[0] },
    ],
  }));
  server.setRequestHandler('resources/list', () => ({
    resources: [{ uri: 'notes://today', name: 'Diary' }],
  }));
  server.setRequestHandler('resources/read', ({ params: { uri } }) => ({
    contents: [{ uri, text: `Text of ${uri}` }],
  }));

  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  const options = JSON.parse(process.argv[2]);
  const log = (line) => appendFileSync(`${options.files}.calls`, `${line}\n`);
  const pids = [process.pid, process.ppid];

  if (options.stubborn) {
    const lingering = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)";

    pids.push(spawn(process.execPath, ['-e', lingering], { detached: true, stdio: 'ignore' }).pid);
    process.on('SIGTERM', () => {});
    setInterval(() => {}, 1000);
  }

  writeFileSync(`${options.files}.pids`, JSON.stringify(options.stubborn ? pids : [process.pid]));
  console.log('A log line where only messages belong\n{"level":"info"}');

  while (options.late && !existsSync(`${options.files}.go`)) {
    console.error('warming up');
    await sleep(100);
  }

  serveStdio(() => sampleServer({ ...options, log, die: () => process.exit(7) }), { legacy: options.legacy });
}
