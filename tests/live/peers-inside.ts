/** Runs inside the network namespace: one run of another agent against the scripted server. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { AGENTS } from '../../bench/peers/agents.ts';
import { type Reply, startModelServer } from '../support/model-server/index.ts';

export interface PeerJob {
  peer: 'claude' | 'codex';
  program: string;
  args: string[];
  script: Reply[];
}

const { peer, program, args, script } = (await json(process.stdin)) as PeerJob;
const server = await startModelServer(script);
const { env, files } = AGENTS[peer].setUp(server.url, process.cwd());

for (const [name, content] of Object.entries(files)) {
  mkdirSync(dirname(join(process.env.HOME, name)), { recursive: true });
  writeFileSync(join(process.env.HOME, name), content);
}

const child = spawn(program, args, {
  env: { ...process.env, ...env },
  stdio: ['ignore', 'pipe', 'pipe'],
  timeout: 90_000,
});
const [stdout, stderr, [code]] = await Promise.all([
  text(child.stdout),
  text(child.stderr),
  once(child, 'close'),
]);

await server.close();
console.log(JSON.stringify({ code, stdout, stderr, requests: server.requests, refusals: server.refusals }));
