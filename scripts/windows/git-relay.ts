/**
 * Runs this machine's git for a program under Wine, which cannot talk to a Linux program by itself. So the tests
 * reach our own side of undo on Windows. They show nothing about Git for Windows.
 */
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tryJson } from '../../src/platform/fallback.ts';

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

interface GitRequest {
  token: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

/** Wine's drive Z: is the root of the machine. */
function fromWine(text: string): string {
  return text.replace(/(?<=^|=)Z:[\\/].*/is, (path) => path.slice(2).replaceAll('\\', '/'));
}

function answer({ args, cwd, env }: GitRequest, input: Buffer): string {
  const passed = Object.entries(env).filter(([name]) => /^(GIT_|BANANA_GIT_|HOME$)/.test(name));
  const { status, stdout, stderr, error } = spawnSync('git', args.map(fromWine), {
    input,
    cwd: fromWine(cwd),
    env: {
      PATH: process.env.PATH,
      ...Object.fromEntries(passed.map(([name, value]) => [name, fromWine(value)])),
    },
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  const output = args.includes('rev-parse') ? String(stdout).replace(/^\//gm, 'Z:/') : (stdout ?? '');

  return JSON.stringify({
    code: status ?? 1,
    stdout: Buffer.from(output).toString('base64'),
    stderr: String(stderr ?? error),
  });
}

/** Tells the stand-in at `program` where to call. Resolves to the way to stop. */
export async function relayGit(program: string): Promise<() => void> {
  const token = randomUUID();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    const chunks: Buffer[] = [];

    socket.on('error', () => socket.destroy()).on('data', (chunk) => chunks.push(chunk));
    socket.on('end', () => {
      const bytes = Buffer.concat(chunks);
      const lineEnd = bytes.indexOf('\n');
      const request = tryJson<GitRequest>(bytes.toString('utf8', 0, lineEnd));

      socket.end(request?.token === token ? answer(request, bytes.subarray(lineEnd + 1)) : '');
    });
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  writeFileSync(`${program}.json`, JSON.stringify({ port: (server.address() as AddressInfo).port, token }), {
    mode: 0o600,
  });

  return () => void server.close();
}
