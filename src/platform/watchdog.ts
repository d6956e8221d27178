/** Shells that outlive us by a moment, to do what a killed process cannot. */
import { closeSync, openSync, readdirSync, readlinkSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import type { Environment } from '../protocol/host.ts';
import { tryOr } from './fallback.ts';
import { type Child, type StartOptions, sendSignal, setKeepsAlive, startProgram } from './programs.ts';
import { IS_WINDOWS } from './windows/names.ts';

/**
 * Keeps a list of sessions from lines of `+ pid` and `- pid`. When its input ends, as it does when we die, it ends
 * their process groups, allowing `$2` seconds. Given a variable's name as `$1`, it also ends the rest of those
 * sessions and every process that has the variable. `$3` is the system: macOS has `ps` in place of `/proc`, and that
 * shows no sessions.
 */
const SCRIPT = `
marker=$1
system=$3
leaders=
while read -r change pid; do
  kept=
  for leader in $leaders; do [ "$leader" = "$pid" ] || kept="$kept $leader"; done
  leaders=$kept
  [ "$change" = + ] && leaders="$leaders $pid"
done

members() {
  [ "$marker" ] || return
  if [ "$system" = darwin ]; then
    ps axeww -o pid= -o command= | LC_ALL=C grep "$marker[=]" | while read -r pid rest; do echo "$pid/"; done
    return
  fi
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
sleep "$2"
for round in 1 2 3 4 5; do signal KILL || exit; done
`;

const SYSTEM_PATH = '/usr/bin:/bin';
const OWN_DESCRIPTORS = '/proc/self/fd';

function isTerminalMaster(descriptor: number): boolean {
  // The descriptor of the listing itself is closed by now.
  return tryOr(() => readlinkSync(`${OWN_DESCRIPTORS}/${descriptor}`).endsWith('/ptmx'), false);
}

/**
 * On Linux every child inherits the master end of our terminals, and could type into them. This child
 * finds `/dev/null` at those numbers. On macOS a child gets only what it is given.
 */
export function startWithoutTerminals(
  program: string,
  args: readonly string[],
  options: StartOptions & { stdio: ('pipe' | 'ignore' | number | Readable)[] },
): Child {
  if (IS_WINDOWS) {
    return startProgram(program, args, options);
  }

  const masters = tryOr(() => readdirSync(OWN_DESCRIPTORS).map(Number), []).filter(isTerminalMaster);
  const nothing = openSync('/dev/null', 'r');
  const stdio = Array.from(
    { length: Math.max(options.stdio.length - 1, ...masters) + 1 },
    (_, descriptor) => options.stdio[descriptor] ?? (masters.includes(descriptor) ? nothing : 'ignore'),
  );

  try {
    return startProgram(program, args, { ...options, stdio });
  } finally {
    closeSync(nothing);
  }
}

/**
 * A shell outside our process group, which learns of our death by the end of its input. It may fail to start, and
 * Windows has none.
 */
export function startSentinel(
  script: string,
  args: readonly string[],
  env: Environment = {},
): Child | undefined {
  if (IS_WINDOWS) {
    return undefined;
  }

  const child = startWithoutTerminals('/bin/sh', ['-c', script, ...args], {
    cwd: '/',
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  }).on('error', () => {});

  setKeepsAlive(child, false);

  return child;
}

function withSystemPath(searchPath: string | undefined): Environment {
  return { PATH: searchPath ? `${SYSTEM_PATH}:${searchPath}` : SYSTEM_PATH };
}

/**
 * Has another process read a pipe or a terminal's master end until its writers have gone. With no reader they would
 * die of SIGPIPE or SIGHUP. Reads of it block from now on, so this is only for the moment of our exit.
 */
export function discardOutput(output: number | Readable, searchPath: string | undefined): void {
  startWithoutTerminals('cat', [], {
    cwd: '/',
    env: withSystemPath(searchPath),
    detached: true,
    stdio: [output, 'ignore', 'ignore'],
  }).on('error', () => {});
}

/** Ends the programs that we started if we die without the chance to. Windows does that by itself. */
export class Watchdog {
  private readonly child: Child | undefined;
  private readonly leaders = new Set<number>();

  constructor(searchPath: string | undefined, markerName = '', graceSeconds = 1) {
    const args = ['banana-watchdog', markerName, String(graceSeconds), process.platform];

    this.child = startSentinel(SCRIPT, args, withSystemPath(searchPath));
  }

  get isAlive(): boolean {
    return !this.child || (this.child.pid !== undefined && this.input?.writable === true);
  }

  /** A child that inherits this keeps the watchdog waiting until it has registered itself and let go. */
  get input(): Writable | undefined {
    return this.child?.stdin ?? undefined;
  }

  watch(leader: number): void {
    this.leaders.add(leader);
    this.input?.write(`+ ${leader}\n`);
  }

  forget(leader: number): void {
    this.leaders.delete(leader);
    this.input?.write(`- ${leader}\n`);
  }

  /** Ends what it watches now, without our waiting for that. */
  trigger(): void {
    this.input?.end();

    for (const leader of this.child ? [] : this.leaders) {
      sendSignal(-leader, 'SIGKILL');
    }
  }

  dismiss(): void {
    this.child?.kill('SIGKILL');
  }
}
