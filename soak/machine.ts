/** One chat's throwaway home and workspace, and the built program running in them. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Launch } from '../bench/harness.ts';
import { DISKS, type Disk, mountDisk, unmountDisk } from './disks.ts';
import type { Blow } from './faults.ts';

const TRIPWIRE = fileURLToPath(new URL('tripwire.cjs', import.meta.url));
const HANG_MS = 180_000;

export interface Run {
  /** Null when a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Whether the blow came before the program ended. */
  wasHit: boolean;
  hung: boolean;
}

function allProcesses(): number[] {
  return fs.readdirSync('/proc').map(Number).filter(Number.isInteger);
}

export class Machine {
  readonly workspace: string;

  private readonly base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'banana soak-')));
  private readonly disks: Record<Disk, string>;
  private readonly env: NodeJS.ProcessEnv;
  private readonly olderProcesses: Set<number>;

  /** With `hasDisks`, this process must be alone in a mount namespace. */
  constructor(
    private readonly program: string,
    private readonly hasDisks: boolean,
    settings: object,
  ) {
    const config = join(this.base, '.config', 'banana-code');

    this.olderProcesses = new Set(allProcesses().filter((pid) => this.isOurs(pid)));

    // In a shared namespace, `remove` would take other people's processes for leftovers.
    if (this.olderProcesses.has(process.ppid)) {
      fs.rmdirSync(this.base);

      throw new Error('A chat with disks needs a mount namespace of its own. Start it with `npm run soak`.');
    }

    this.disks = {
      workspace: join(this.base, 'work'),
      chats: join(config, 'chats'),
      checkpoints: join(this.base, '.local', 'share', 'banana-code', 'checkpoints'),
    };
    this.workspace = join(this.disks.workspace, 'project');
    this.env = {
      PATH: process.env.PATH,
      HOME: this.base,
      LANG: 'C.UTF-8',
      BANANA_FIND_SERVERS: 'off',
      BANANA_FIND_LANGUAGE_SERVERS: 'off',
    };

    for (const path of Object.values(this.disks)) {
      fs.mkdirSync(path, { recursive: true });

      if (hasDisks) {
        mountDisk(path);
      }
    }

    fs.mkdirSync(this.workspace);
    fs.writeFileSync(join(config, 'config.json'), JSON.stringify(settings));
  }

  /** For a run on a terminal. */
  launch(args: string[]): Launch {
    return { command: [process.execPath, this.program, ...args], cwd: this.workspace, env: this.env };
  }

  /** A disk that the blow filled has room again afterwards. */
  async run(args: string[], { trip, timed }: Blow = {}): Promise<Run> {
    const ballast = trip && 'disk' in trip ? join(this.disks[trip.disk], '.ballast') : undefined;

    if (ballast && !this.hasDisks) {
      throw new Error('Only a disk of the soak may be filled.');
    }

    const child = spawn(process.execPath, [...(trip ? ['--require', TRIPWIRE] : []), this.program, ...args], {
      cwd: this.workspace,
      env: { ...this.env, SOAK_TRIP: trip && JSON.stringify({ ...trip, ballast }) },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const run: Run = { code: null, stdout: '', stderr: '', wasHit: false, hung: false };
    const hangTimer = setTimeout(() => {
      run.hung = child.kill('SIGKILL');
    }, HANG_MS);
    let blowTimer: NodeJS.Timeout | undefined;

    child.stderr.setEncoding('utf8').on('data', (text) => {
      run.stderr += text;
    });
    child.stdout.setEncoding('utf8').on('data', (text) => {
      run.stdout += text;

      if (timed && run.stdout.split('\n').length > timed.line) {
        blowTimer ??= setTimeout(() => {
          run.wasHit = child.kill(timed.signal);
        }, timed.delayMs);
      }
    });

    [run.code] = await once(child, 'close');
    clearTimeout(hangTimer);
    clearTimeout(blowTimer);
    run.wasHit ||= run.stderr.includes('soak: tripped');

    if (ballast) {
      fs.rmSync(ballast, { force: true });
    }

    return run;
  }

  /** The living processes that runs of the program started. */
  processes(): number[] {
    return allProcesses().filter((pid) => !this.olderProcesses.has(pid) && this.isOurs(pid));
  }

  remove(): void {
    for (const pid of this.processes()) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It has just ended.
      }
    }

    for (const disk of this.hasDisks ? DISKS : []) {
      unmountDisk(this.disks[disk]);
    }

    fs.rmSync(this.base, { recursive: true, force: true, maxRetries: 5 });
  }

  /** The namespace also finds those that cleared their environment. A zombie has neither. */
  private isOurs(pid: number): boolean {
    try {
      return this.hasDisks
        ? fs.readlinkSync(`/proc/${pid}/ns/mnt`) === fs.readlinkSync('/proc/self/ns/mnt')
        : fs.readFileSync(`/proc/${pid}/environ`, 'utf8').includes(this.base);
    } catch {
      return false;
    }
  }
}
