import type { ChildProcessByStdio } from 'node:child_process';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { spawnWithoutTerminals } from './descriptors.ts';

/**
 * Keeps a list of sessions from lines of `+ pid` and `- pid`. Its input ends only when we are gone, and
 * then it ends those sessions and every process that has the variable named `$1`.
 */
const SCRIPT = `
marker=$1
leaders=
while read -r change pid; do
  kept=
  for leader in $leaders; do [ "$leader" = "$pid" ] || kept="$kept $leader"; done
  leaders=$kept
  [ "$change" = + ] && leaders="$leaders $pid"
done

members() {
  grep -ls "$marker=" /proc/[0-9]*/environ
  for leader in $leaders; do grep -Els "[)] [^Z] [0-9]+ [0-9]+ $leader " /proc/[0-9]*/stat; done
}

signal() {
  found=
  for leader in $leaders; do kill -s "$1" -- "-$leader" && found=yes; done
  for file in $(members); do file=\${file#/proc/}; kill -s "$1" "\${file%/*}" && found=yes; done
  [ "$found" ]
}

signal TERM || exit
sleep 1
for round in 1 2 3 4 5; do signal KILL || exit; done
`;

const SYSTEM_PATH = '/usr/bin:/bin';

/** A small shell outside our process group that ends our commands if we die without the chance to. */
export class Watchdog {
  private readonly child: ChildProcessByStdio<Writable, null, null>;

  constructor(markerName: string, searchPath: string | undefined) {
    this.child = spawnWithoutTerminals('/bin/sh', ['-c', SCRIPT, 'banana-watchdog', markerName], {
      cwd: '/',
      env: { PATH: searchPath ? `${SYSTEM_PATH}:${searchPath}` : SYSTEM_PATH },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    }) as ChildProcessByStdio<Writable, null, null>;

    // Either failure shows in `isAlive`, and the next command starts another watchdog.
    this.child.on('error', () => {});
    this.child.stdin.on('error', () => {});
    this.child.unref();

    if (this.child.stdin instanceof Socket) {
      this.child.stdin.unref();
    }
  }

  get isAlive(): boolean {
    return this.child.pid !== undefined && this.child.stdin.writable;
  }

  /** A child that inherits this keeps the watchdog waiting until it has registered itself and let go. */
  get input(): Writable {
    return this.child.stdin;
  }

  watch(leader: number): void {
    this.input.write(`+ ${leader}\n`);
  }

  forget(leader: number): void {
    this.input.write(`- ${leader}\n`);
  }

  dismiss(): void {
    this.child.kill('SIGKILL');
  }
}
