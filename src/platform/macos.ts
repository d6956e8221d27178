/** What macOS does differently: it has no `/proc`, and its disk takes several spellings for one path. */
import { outputOf } from './programs.ts';

const PS_TIMEOUT_MS = 5000;

/** The volume that holds `/Users`. The link to it is of a kind that `realpath` does not follow. */
const DATA_VOLUME = /^\/system\/volumes\/data(?=\/)/;

export function isMacOS(): boolean {
  return process.platform === 'darwin';
}

/** Equal for all the spellings that a Mac's usual disk takes for one path. */
export function foldedPath(path: string): string {
  // The way through capitals also joins `ſ` with `s`, and `ß` with `ss`.
  return path.normalize().toUpperCase().toLowerCase().replace(DATA_VOLUME, '');
}

/** Each column has its own `-o`, since BSD may take all that follows `=` for a heading. Empty if `ps` fails. */
function ps(selection: string[], columns: string[]): string {
  return outputOf('/bin/ps', [...selection, ...columns.flatMap((column) => ['-o', `${column}=`])], {
    env: { LC_ALL: 'C', TZ: 'UTC' },
    timeoutMs: PS_TIMEOUT_MS,
  });
}

/** Undefined if the process has gone, or `ps` cannot say. */
export function describeProcess(pid: number): { isZombie: boolean; startSeconds: number } | undefined {
  const [, state, start] = /^\s*(\S+)\s+(.+)/.exec(ps(['-p', String(pid)], ['stat', 'lstart'])) ?? [];
  const startSeconds = Date.parse(`${start} UTC`) / 1000;

  return state && startSeconds > 0 ? { isZombie: state.startsWith('Z'), startSeconds } : undefined;
}

export interface ListedProcess {
  pid: number;
  parent: number;
  group: number;
  /** The command line, and then the environment where the system shows it. */
  text: string;
}

/** All but the zombies. */
export function listProcesses(): ListedProcess[] {
  const listing = ps(['axeww'], ['pid', 'ppid', 'pgid', 'stat', 'command']);

  return [...listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map(
    ([, pid, parent, group, text = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      text,
    }),
  );
}
