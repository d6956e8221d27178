/** Finds and ends everything that a command started. */

import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { readProcessFile, statusFields } from '../../platform/liveness.ts';
import { isMacOS, type ListedProcess, listProcesses } from '../../platform/macos.ts';
import { sendSignal } from '../../platform/programs.ts';

const GRACE_MS = 1000;
const CHECK_INTERVAL_MS = 15;

export interface Family {
  /** Processes that were started as leaders of their own session and group. */
  leaders: number[];
  /** Text in the environment of every descendant, which finds those that left the session. */
  marker: string;
}

/** Asks with SIGTERM, then kills whatever is left after a second. */
export async function stopFamily(family: Family): Promise<void> {
  const killAt = performance.now() + GRACE_MS;
  const giveUpAt = killAt + GRACE_MS;
  const find = isMacOS() ? finderByPs(family) : (): number[] => targetsOf(family);
  let targets = find();

  for (const target of targets) {
    sendSignal(target, 'SIGTERM');
  }

  while (targets.length > 0 && performance.now() < giveUpAt) {
    await sleep(CHECK_INTERVAL_MS);

    const isOverdue = performance.now() >= killAt;

    targets = find().filter((target) => sendSignal(target, isOverdue ? 'SIGKILL' : 0));
  }
}

/**
 * `ps` shows no sessions, and may hide the environment of the system's own programs. So descendants count too, and
 * stay counted once their parent has ended.
 */
function finderByPs({ leaders, marker }: Family): () => number[] {
  let members = new Set<number>();

  return () => {
    const all = listProcesses();
    const isMember = ({ pid, group, text }: ListedProcess): boolean =>
      members.has(pid) || leaders.includes(group) || text.includes(marker);
    const found = new Set(all.filter(isMember));

    for (const member of found) {
      for (const child of all.filter(({ parent }) => parent === member.pid)) {
        found.add(child);
      }
    }

    members = new Set([...found].map(({ pid }) => pid));

    return all.length === 0
      ? livingGroups(leaders)
      : [...new Set([...found].map(({ pid, group }) => (leaders.includes(group) ? -group : pid)))];
  };
}

function livingGroups(leaders: number[]): number[] {
  return leaders.map((leader) => -leader).filter((group) => sendSignal(group, 0));
}

/** Each living process once: a leader's group as a whole, and the others singly. */
function targetsOf({ leaders, marker }: Family): number[] {
  if (process.platform !== 'linux') {
    return livingGroups(leaders);
  }

  const targets = new Set<number>();

  for (const pid of readdirSync('/proc').map(Number).filter(Number.isInteger)) {
    const [state, , group, session] = statusFields(pid);

    if (state === 'Z') {
      continue;
    }

    if (leaders.includes(Number(group))) {
      targets.add(-Number(group));
    } else if (leaders.includes(Number(session)) || readProcessFile(pid, 'environ').includes(marker)) {
      targets.add(pid);
    }
  }

  return [...targets];
}
