/** Our own npm copies of Claude Code and Codex, each run with no network but its own loopback. */
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { AGENTS } from '../../bench/peers/agents.ts';
import type { RecordedRequest, Reply } from '../support/model-server/index.ts';
import type { PeerJob } from './peers-inside.ts';
import { cached, run, Unobtainable } from './supplies.ts';

const RELEASES = { claude: ['claude-code', '2.1.358'], codex: ['codex', '0.177.3'] };
const ISOLATION = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec env -i "$@"', 'sh'];

interface Place {
  home: string;
  project: string;
  env: Record<string, string>;
}

function unobtainable(what: string) {
  return (error: Error) => Promise.reject(new Unobtainable(`${what}: ${error.message}`));
}

/** Resolves to the program's path. */
export async function installPeer(peer: PeerJob['peer']) {
  await run('unshare', [...ISOLATION, '/bin/true']).catch(unobtainable('unshare and ip are needed'));

  const wanted = `${AGENTS[peer].npmPackage}@${RELEASES[peer][1]}`;
  const folder = await cached(RELEASES[peer].join('-'), (prefix) =>
    run('npm', ['install', '--prefix', prefix, '--ignore-scripts', wanted]).catch(unobtainable(wanted)),
  );

  return join(folder, AGENTS[peer].program);
}

/** Runs a script of this folder in a network namespace. It reads `job`, and prints its outcome, as JSON. */
async function runIsolated(name: string, job: object, { home, project, env }: Place) {
  const outfile = join(home, 'inside.mjs');
  const variables = Object.entries(env).map((pair) => pair.join('='));

  buildSync({
    entryPoints: [fileURLToPath(new URL(name, import.meta.url))],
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

  const args = [...ISOLATION, ...variables, process.execPath, outfile];
  const running = run('unshare', args, { cwd: project, maxBuffer: 2 ** 28 });

  running.child.stdin.end(JSON.stringify(job));

  return JSON.parse((await running).stdout);
}

export async function runPeer(
  peer: PeerJob['peer'],
  place: Place,
  args: string[],
  script: Reply[],
): Promise<{ code: number; stdout: string; stderr: string; requests: RecordedRequest[] }> {
  return runIsolated('peers-inside.ts', { peer, program: await installPeer(peer), args, script }, place);
}
