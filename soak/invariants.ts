/** What must hold after every turn, whatever happened to it. */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Machine, Run } from './machine.ts';
import { describeItem, type Tree } from './tree.ts';
import type { Job } from './work.ts';

/** The watchdog gives a command one second to end. The rest is for a busy machine. */
const PROCESS_GRACE_MS = 15_000;
const POLL_MS = 100;
const TEMPORARY_FILE = /(^|\/)\.banana-.*\.tmp$/;

type Invariant =
  | 'the chat resumes'
  | 'every request is valid'
  | 'no file is half-written'
  | 'no temporary file is left'
  | 'undo is exact'
  | "undo keeps others' work"
  | 'no process is left'
  | 'clients come and go'
  | 'the program ends as it should';

export class Broken extends Error {
  constructor(invariant: Invariant, detail: string) {
    super(`Broken: ${invariant}. ${detail}`);
  }
}

interface Line {
  type: string;
  data?: { phase?: string; session_id?: string; status?: string; args?: object };
}

/** A killed program may leave its last line unfinished. */
export function linesOf({ stdout }: Run): Line[] {
  return stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

function namesIn(...trees: Tree[]): string[] {
  return [...new Set(trees.flatMap((tree) => Object.keys(tree)))];
}

/** Null among `codes` allows an end by a signal. */
export function checkEnding(run: Run, codes: (number | null)[]): void {
  if (run.hung || !codes.includes(run.code)) {
    throw new Broken('the program ends as it should', run.hung ? 'It hung.' : `It exited with ${run.code}.`);
  }

  if (/^\s+at .+:\d+/m.test(run.stderr)) {
    throw new Broken('the program ends as it should', 'It printed a stack trace.');
  }
}

export async function checkProcesses(machine: Machine): Promise<void> {
  const deadline = Date.now() + PROCESS_GRACE_MS;

  for (let left = machine.processes(); left.length > 0; left = machine.processes()) {
    if (Date.now() > deadline) {
      const commands = left.map((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' '));

      throw new Broken('no process is left', `Still running: ${commands.join('; ')}`);
    }

    await sleep(POLL_MS);
  }
}

export function wasReportedDone({ steps, partly }: Job, run: Run): boolean {
  const changingCalls = steps.flat().slice(partly ? -2 : -1);

  return changingCalls.every(({ args }) =>
    linesOf(run).some(
      ({ type, data }) =>
        type === 'tool_call_done' && data?.status === 'done' && isDeepStrictEqual(data.args, args),
    ),
  );
}

/** Each path is as it was or as its job leaves it, and the latter if the job is among `done`. */
export function checkFiles(before: Tree, now: Tree, jobs: Job[], done: Job[]): void {
  for (const name of namesIn(before, now, ...jobs.map(({ leaves }) => leaves))) {
    const job = jobs.find(({ leaves }) => name in leaves);
    const isDone = job !== undefined && done.includes(job);
    const unfinished = [before[name], ...(job?.partly ?? []).map((tree) => tree[name])];
    const allowed = [...(isDone ? [] : unfinished), ...(job ? [job.leaves[name]] : [])];
    const isExcused = TEMPORARY_FILE.test(name) || (!isDone && job?.unsteady?.includes(name));

    if (!isExcused && !allowed.some((item) => isDeepStrictEqual(item, now[name]))) {
      throw new Broken(
        'no file is half-written',
        `${name} is ${describeItem(now[name])}, not ${allowed.map(describeItem).join(' or ')}.`,
      );
    }
  }
}

/** An undo that was cut short leaves each file as it found it or as it was to become, or not yet there. */
export function checkPartialUndo(states: Tree[], now: Tree): void {
  for (const [name, item] of Object.entries(now)) {
    const isWhole = states.some((state) => isDeepStrictEqual(state[name], item));

    if (item?.kind !== 'folder' && !isWhole && !TEMPORARY_FILE.test(name)) {
      throw new Broken('no file is half-written', `Undo left ${name} as ${describeItem(item)}.`);
    }
  }
}

export function temporaryFilesIn(tree: Tree): string[] {
  return Object.keys(tree).filter((name) => TEMPORARY_FILE.test(name));
}

export function checkNoTemporaryFile(tree: Tree): void {
  const names = temporaryFilesIn(tree);

  if (names.length > 0) {
    throw new Broken('no temporary file is left', `Found ${names.join(', ')}.`);
  }
}

/** `expected` holds what the user and the second chat did to `othersNames`, and nothing of the turn's. */
export function checkUndone(expected: Tree, now: Tree, othersNames: string[]): void {
  const names = namesIn(expected, now).filter((name) => !isDeepStrictEqual(expected[name], now[name]));
  const differences = names.map(
    (name) => `${name} should be ${describeItem(expected[name])}, and is ${describeItem(now[name])}.`,
  );

  if (names.length > 0) {
    const isOthers = names.some((name) => othersNames.includes(name));

    throw new Broken(isOthers ? "undo keeps others' work" : 'undo is exact', differences.join(' '));
  }
}
