/** Runs an agent under bubblewrap: no network but the gate, none of the user's files or keys, no hidden tests. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { BananaError } from '../../src/protocol/errors.ts';

const PORT = '8000';
const ROOT = '/eval';
const SYSTEM = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib64',
  '/etc/alternatives',
  '/etc/ld.so.cache',
  '/etc/passwd',
];
const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const INSIDE = join(CHECKOUT, 'eval', 'comparison', 'inside.ts');

export const GATE_URL = `http://127.0.0.1:${PORT}/v1`;
export const GATE_SOCKET = 'gate.sock';

export interface Launch {
  /** For Node. */
  args: string[];
  env: Record<string, string>;
  /** The agent's own files. */
  readable: string[];
}

/** `directory` holds `project`, `home` and the gate's socket. Its path inside never varies, so neither do prompts. */
export async function runConfined(
  { args, env, readable }: Launch,
  directory: string,
  signal: AbortSignal,
): Promise<{ code: number | null; stdout: string; stderr: string }> {
  const nodeFolder = dirname(process.execPath);
  const packages = join(CHECKOUT, 'node_modules');
  const shared = [
    dirname(nodeFolder),
    packages,
    realpathSync(packages),
    join(CHECKOUT, 'package.json'),
    INSIDE,
  ];
  const flags = [
    ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...[...SYSTEM, ...shared, ...readable].flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--bind', directory, ROOT, '--chdir', `${ROOT}/project`],
  ];
  const relay = [
    '--import',
    createRequire(import.meta.url).resolve('tsx'),
    INSIDE,
    PORT,
    `${ROOT}/${GATE_SOCKET}`,
  ];
  const child = spawn('bwrap', [...flags, process.execPath, ...relay, ...args], {
    env: {
      ...env,
      PATH: `${nodeFolder}:/usr/local/bin:/usr/bin:/bin`,
      HOME: `${ROOT}/home`,
      LANG: 'C.UTF-8',
    },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const stop = (): boolean => child.kill('SIGKILL');

  signal.addEventListener('abort', stop);

  try {
    const [[code], stdout, stderr] = await Promise.all([
      once(child, 'exit'),
      text(child.stdout),
      text(child.stderr),
    ]);

    return { code, stdout, stderr };
  } catch (error) {
    throw new BananaError('config', `--agent needs bubblewrap, which did not start (${error}). Install it.`);
  } finally {
    signal.removeEventListener('abort', stop);
  }
}
