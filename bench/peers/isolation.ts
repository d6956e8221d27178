/**
 * The agents run in namespaces of their own: a network of loopback alone, and a table of processes that holds
 * nothing else, so that even a daemon is counted and none outlives the run.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const NOBODY = 65_534;
const NAMESPACES = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc'];

/** The shell stays as process 1, to reap orphans. The capabilities are needed only to raise loopback. */
const FIRST_PROCESS = 'ip link set lo up && setpriv --inh-caps=-all --ambient-caps=-all "$@"; exit $?';

/** Runs a TypeScript file of ours in there, and returns what it prints. */
export async function runIsolated(script: string, argument: string): Promise<string> {
  const user = process.getuid?.() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const command = [process.execPath, ...process.execArgv, script, argument];
  const child = spawn('unshare', [...user, ...NAMESPACES, 'sh', '-c', FIRST_PROCESS, 'sh', ...command], {
    env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]).catch(() => [
    '',
    [],
  ]);

  if (code !== 0) {
    throw new Error(
      'The isolated run failed. It needs unshare, setpriv and ip, and root or user namespaces.',
    );
  }

  return String(output);
}

/** Tells the processes that agents have started from the bench's own. */
export class Enclosure {
  private readonly own: Set<number>;

  /** Refuses outside `runIsolated`, where the other processes are not ours to end. Gives up root. */
  constructor() {
    const hasOnlyLoopback = Object.keys(networkInterfaces()).join() === 'lo';

    if (!hasOnlyLoopback || !readFileSync('/proc/1/cmdline', 'utf8').includes(FIRST_PROCESS)) {
      throw new Error('The agents may run only in isolation. Use npm run bench -- --peers.');
    }

    if (process.getuid?.() === 0) {
      process.setgroups?.([]);
      process.setgid?.(NOBODY);
      process.setuid?.(NOBODY);
    }

    this.own = new Set(processIds());
  }

  /** The resident memory of every process of the agent's, added up. */
  residentBytes(): number {
    return this.agentProcesses().reduce((sum, id) => sum + residentBytesOf(id), 0);
  }

  /** Ends what an agent has left behind, so that it takes nothing from the next. */
  async clear(): Promise<void> {
    for (let left = this.agentProcesses(); left.length > 0; left = this.agentProcesses()) {
      for (const id of left) {
        try {
          process.kill(id, 'SIGKILL');
        } catch {
          // It has just ended by itself.
        }
      }

      await sleep(10);
    }
  }

  private agentProcesses(): number[] {
    return processIds().filter((id) => !this.own.has(id));
  }
}

function processIds(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

function residentBytesOf(id: number): number {
  try {
    return 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${id}/status`, 'utf8'))?.[1] ?? 0);
  } catch {
    return 0;
  }
}
