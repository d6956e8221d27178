/** Puts each agent into a folder of its own. No install script runs. */
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import manifest from '../../package.json' with { type: 'json' };
import { runToEnd } from '../harness.ts';
import { AGENTS, type Agent, type AgentId } from './agents.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const PLATFORM = `linux-${process.arch}`;
const NEW_NODE = { folder: 'node', npmPackage: `node-${PLATFORM}`, version: 24 };

function npm(...args: string[]): Promise<unknown> {
  return runToEnd({ command: ['npm', ...args], cwd: ROOT, env: process.env });
}

async function installPackage(folder: string, source: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  await npm('install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', source);
}

/** Ours are made afresh from this checkout, as a user would get them. */
async function installOurs(kind: Agent['ours'], folder: string): Promise<void> {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });

  if (kind === 'node') {
    await npm('pack', '--ignore-scripts', '--pack-destination', folder);
    await installPackage(folder, join(folder, `${manifest.name}-${manifest.version}.tgz`));
  } else {
    await npm('run', 'release', '--', '--no-archive', PLATFORM);
    cpSync(join(ROOT, 'release', `banana-${PLATFORM}`), folder, { recursive: true, verbatimSymlinks: true });
  }
}

/** The bytes of the files, whatever the file system adds to them. */
function bytesUnder(folder: string): number {
  return readdirSync(folder)
    .map((name) => {
      const status = lstatSync(join(folder, name));

      return status.isDirectory() ? bytesUnder(join(folder, name)) : status.size;
    })
    .reduce((sum, bytes) => sum + bytes, 0);
}

export function newNodeFolder(directory: string): string {
  return join(directory, NEW_NODE.folder, 'node_modules', NEW_NODE.npmPackage, 'bin');
}

/** A peer that is already in `directory` is kept as it is. */
export async function install(id: AgentId, directory: string): Promise<{ version: string; bytes: number }> {
  const { ours, npmPackage, program, needsNewNode }: Agent = AGENTS[id];
  const folder = join(directory, id);

  if (ours) {
    await installOurs(ours, folder);
  } else if (!existsSync(join(folder, program))) {
    await installPackage(folder, `${npmPackage}@latest`);
  }

  if (needsNewNode && !existsSync(newNodeFolder(directory))) {
    await installPackage(join(directory, NEW_NODE.folder), `${NEW_NODE.npmPackage}@${NEW_NODE.version}`);
  }

  if (!npmPackage) {
    return { version: manifest.version, bytes: bytesUnder(folder) };
  }

  const modules = join(folder, 'node_modules');
  const { version } = JSON.parse(readFileSync(join(modules, npmPackage, 'package.json'), 'utf8'));

  return { version, bytes: bytesUnder(modules) };
}
