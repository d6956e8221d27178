/** Finds and ends everything that a command started. */

import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { readProcessFile, statusFields } from '../../platform/liveness.ts';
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
  let targets = targetsOf(family);

  for (const target of targets) {
    sendSignal(target, 'SIGTERM');
  }

  while (targets.length > 0 && performance.now() < giveUpAt) {
    await sleep(CHECK_INTERVAL_MS);

    const isOverdue = performance.now() >= killAt;

    targets = targetsOf(family).filter((target) => sendSignal(target, isOverdue ? 'SIGKILL' : 0));
  }
}

/** Each living process once: a leader's group as a whole, and the others singly. */
function targetsOf({ leaders, marker }: Family): number[] {
  if (process.platform !== 'linux') {
    return leaders.map((leader) => -leader).filter((group) => sendSignal(group, 0));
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
