/** The chats that are open on this machine, and what passes between their processes. */
import type { Mode } from './chat.ts';
import type { Failure } from './errors.ts';
import type { Spending } from './spending.ts';

/** The only argument of a background chat's process. */
export const BACKGROUND_ARGUMENT = '__background';

/** What has the chat open. `task` is `run` or `-p`, and `server` is the API, stdio or ACP. */
export type HolderKind = 'background' | 'terminal' | 'task' | 'server';

export interface OpenChat {
  id: string;
  title: string;
  workspace: string;
  state: 'working' | 'waiting' | 'idle';
  kind: HolderKind;
  spending: Spending;
  /** The oldest open question, in a line. */
  waitsFor?: string;
  /** Why the last turn stopped short, if it did. */
  problem?: string;
  /** An ISO time. */
  openedAt: string;
  version: string;
  pid: number;
  /** Tells the process from a later one with the same id. */
  birth: string;
  /** Only a background chat and a terminal's can be attached to. A client must show `token`. */
  socket?: { address: string; token: string };
}

/** What the log does not hold of a chat that moves to another process. It has secrets, so it is never saved. */
export interface MovedChat {
  chatId: string;
  /** From the request `settings.carry`. */
  settings: object;
  mode: Mode;
  yolo: boolean;
  /** What was allowed for the session. Only an engine reads these. */
  grants: object[];
  /** The commands of the jobs that were stopped. */
  stoppedJobs: string[];
  /** Present when a turn was under way. `grants` end with it. */
  turn?: { steps: number; hasChangedFiles: boolean; grants: object[] };
  /** Messages that the model has yet to be given. */
  queued: string[];
}

/** What a background process answers to its launch. */
export type LaunchReply = { chatId: string } | { failure: Failure };
