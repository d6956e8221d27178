import { type ChildProcess, type IOType, type SpawnOptions, spawn } from 'node:child_process';
import { closeSync, existsSync, openSync, readdirSync, readlinkSync } from 'node:fs';

const OWN_DESCRIPTORS = '/proc/self/fd';

function isTerminalMaster(descriptor: number): boolean {
  try {
    return readlinkSync(`${OWN_DESCRIPTORS}/${descriptor}`).endsWith('/ptmx');
  } catch {
    // It was the descriptor of the listing itself.
    return false;
  }
}

/**
 * On Linux every child inherits the master end of our terminals, and could type into them. This child
 * finds `/dev/null` at those numbers. On macOS a child gets only what it is given.
 */
export function spawnWithoutTerminals(
  program: string,
  args: readonly string[],
  options: SpawnOptions & { stdio: IOType[] },
): ChildProcess {
  const open = existsSync(OWN_DESCRIPTORS) ? readdirSync(OWN_DESCRIPTORS).map(Number) : [];
  const masters = open.filter(isTerminalMaster);
  const nothing = openSync('/dev/null', 'r');
  const stdio = Array.from(
    { length: Math.max(options.stdio.length - 1, ...masters) + 1 },
    (_, descriptor) => options.stdio[descriptor] ?? (masters.includes(descriptor) ? nothing : 'ignore'),
  );

  try {
    return spawn(program, args, { ...options, stdio });
  } finally {
    closeSync(nothing);
  }
}
