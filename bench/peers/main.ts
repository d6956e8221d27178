/** `npm run bench -- --peers`: Banana beside other coding agents, against the same scripted model. */
import { chmodSync, cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { messageOf } from '../../src/protocol/errors.ts';
import { describeMachine } from '../harness.ts';
import { AGENTS, type Agent, type AgentId } from './agents.ts';
import { chartOf } from './chart.ts';
import type { Contest } from './contest.ts';
import { install } from './install.ts';
import { runIsolated } from './isolation.ts';
import { type Effort, type Results, rowsOf, type Side } from './results.ts';
import { tableOf } from './table.ts';

const CONTEST = fileURLToPath(new URL('contest.ts', import.meta.url));
const DOCS = fileURLToPath(new URL('../../docs', import.meta.url));

const OPTIONS = {
  peers: { type: 'boolean' },
  keep: { type: 'string' },
  only: { type: 'string', default: Object.keys(AGENTS).join() },
  out: { type: 'string', default: DOCS },
  rounds: { type: 'string', default: '7' },
  steps: { type: 'string', default: '500' },
  'step-rounds': { type: 'string', default: '1' },
  idle: { type: 'string', default: '15' },
} as const;

function countOf(option: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) {
    throw new Error(`--${option} takes a whole number above 0, not "${text}".`);
  }

  return Number(text);
}

function agentNamed(id: string): AgentId {
  if (!Object.hasOwn(AGENTS, id)) {
    throw new Error(`There is no agent "${id}". Choose among: ${Object.keys(AGENTS).join(', ')}.`);
  }

  return id as AgentId;
}

/** A side that cannot be installed has failed in every row. */
async function enter(id: AgentId, directory: string, effort: Effort): Promise<Side> {
  const { name, ours }: Agent = AGENTS[id];

  console.error(`Installing ${name}`);

  try {
    const { version, bytes } = await install(id, directory);
    const megabytes = bytes / 1_000_000;

    return { id, name, ours, version, readings: { size: { value: megabytes, samples: [megabytes] } } };
  } catch (error) {
    const failure = `It could not be installed. ${messageOf(error).replace(/\s+/g, ' ')}`;
    const readings = Object.fromEntries(rowsOf(effort).map(({ metric }) => [metric, { failure }]));

    return { id, name, ours, readings };
  }
}

async function measure(ids: AgentId[], directory: string, effort: Effort): Promise<Side[]> {
  const contest: Contest = { directory, effort, sides: [] };

  // Copies, since the user that the agents run as may not be able to reach the originals.
  mkdirSync(join(directory, 'bin'), { recursive: true });
  cpSync(process.execPath, join(directory, 'bin/node'));
  cpSync(rgPath, join(directory, 'bin/rg'));

  for (const id of ids) {
    contest.sides.push(await enter(id, directory, effort));
  }

  return JSON.parse(await runIsolated(CONTEST, JSON.stringify(contest)));
}

function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'banana-peers-'));

  chmodSync(folder, 0o755);

  return folder;
}

export async function comparePeers(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const ids = [...new Set(values.only.split(','))].map(agentNamed);
  const effort = {
    rounds: countOf('rounds', values.rounds),
    steps: countOf('steps', values.steps),
    stepRounds: countOf('step-rounds', values['step-rounds']),
    idleSeconds: countOf('idle', values.idle),
  };

  if (process.platform !== 'linux') {
    throw new Error('The comparison runs only on Linux, whose namespaces keep the agents off the network.');
  }

  mkdirSync(values.out, { recursive: true });

  const directory = values.keep ? resolve(values.keep) : temporaryFolder();
  const [load = 0] = loadavg();

  try {
    const sides = await measure(ids, directory, effort);
    const date = new Date().toISOString().slice(0, 10);
    const results: Results = { date, machine: describeMachine(), load, effort, sides };

    console.log(tableOf(results));
    writeFileSync(join(values.out, 'peers.json'), `${JSON.stringify(results, null, 2)}\n`);
    writeFileSync(join(values.out, 'peers.svg'), chartOf(results));
    console.error(`\nSaved peers.json and peers.svg in ${values.out}.`);
    process.exitCode = sides.some(({ readings }) => Object.values(readings).some((one) => 'failure' in one))
      ? 1
      : 0;
  } finally {
    if (!values.keep) {
      rmSync(directory, { recursive: true, force: true });
    }
  }
}
