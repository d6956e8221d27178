/**
 * Process groups, made of job objects. A job holds all that its leader starts, even once the parents in between have
 * gone, and Windows ends it when we end, however that happens.
 */
import { succeeded, system } from './system.ts';

const ACCOUNTING = { kind: 1, bytes: 48, activeAt: 40 };
const LIMITS = { kind: 9, bytes: 144, flagsAt: 16 };
const KILL_ON_CLOSE = 0x2000;
const SET_QUOTA_AND_TERMINATE = 0x101;

/** What a shell reports for a program that SIGKILL ended. */
const KILLED_CODE = 137;

/** By leader. While we hold its handle, its id goes to no other process. */
const groups = new Map<number, { job: number; leader: number }>();

/** Forgets a group that has no process left. */
function hasMembers(pid: number): boolean {
  const { QueryInformationJobObject, CloseHandle } = system();
  const group = groups.get(pid);
  const answer = Buffer.alloc(ACCOUNTING.bytes);

  if (!group) {
    return false;
  }

  QueryInformationJobObject(group.job, ACCOUNTING.kind, answer, answer.length, null);

  if (answer.readUInt32LE(ACCOUNTING.activeAt) > 0) {
    return true;
  }

  groups.delete(pid);
  CloseHandle(group.job);
  CloseHandle(group.leader);

  return false;
}

/** The job is made first, so that the process is in it before it has had the time to start another. */
export function startGroup<Started extends { pid?: number }>(start: () => Started): Started {
  const { CreateJobObjectW, SetInformationJobObject, OpenProcess, AssignProcessToJobObject, CloseHandle } =
    system();
  const job = succeeded(CreateJobObjectW(null, null), 'make a job object');
  const limits = Buffer.alloc(LIMITS.bytes);
  let isKept = false;

  [...groups.keys()].forEach(hasMembers);
  limits.writeUInt32LE(KILL_ON_CLOSE, LIMITS.flagsAt);

  try {
    succeeded(SetInformationJobObject(job, LIMITS.kind, limits, limits.length), 'set up a job object');

    const started = start();
    const leader = started.pid ? OpenProcess(SET_QUOTA_AND_TERMINATE, 0, started.pid) : 0;

    // A process that has already ended joins nothing, and its empty group is soon forgotten.
    if (started.pid && leader !== 0) {
      AssignProcessToJobObject(job, leader);
      groups.set(started.pid, { job, leader });
      isKept = true;
    }

    return started;
  } finally {
    if (!isKept) {
      CloseHandle(job);
    }
  }
}

/** Whether the group had a process. Windows has no gentle signal, so any but 0 ends them all at once. */
export function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  const group = groups.get(leader);

  if (!group || !hasMembers(leader)) {
    return false;
  }

  return signal === 0 || system().TerminateJobObject(group.job, KILLED_CODE) !== 0;
}
