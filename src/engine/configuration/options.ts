import type { Duplex } from 'node:stream';
import type { Mode, ThemeName } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { ClientOptions } from '../../protocol/client/options.ts';
import type { Host } from '../../protocol/host.ts';
import type { HolderKind, MovedChat } from '../../protocol/open-chats.ts';
import type { Isolation } from '../../workspace/bounds/isolation.ts';

/** A choice of model, as flags or the environment give it. */
export interface ModelChoice {
  provider?: string;
  /** Like `provider`, in Banya's names. It loses to `provider`. */
  backend?: string;
  model?: string;
  baseUrl?: string;
  apiKey?: string;
  targetPort?: string;
}

/** The process around an engine whose chats are listed by `banana ps`. */
export interface Holder {
  kind: HolderKind;
  /** Present where others may attach. It is given each connection to the chat's socket. */
  serve?(client: Client, socket: Duplex, token: string): void;
  /** Present where `/background` can move a chat. `moved` resolves to undefined if that is called off. */
  moveOut?(moved: Promise<MovedChat | undefined>): void;
}

/** What one run was started with. None of it is ever saved to the settings. */
export interface EngineOptions extends ClientOptions {
  host: Host;
  /** The name that the program was started by. As `banya`, some defaults are Banya's. */
  commandName?: string;
  interactive: boolean;
  /** Whether a job's end may start a turn. Absent is as `interactive`. */
  wakesForJobs?: boolean;
  choice: ModelChoice;
  mode?: Mode;
  theme?: ThemeName;
  yolo?: boolean;
  /** The front end interrupts a turn after this long, unless its prompt names another limit. */
  timeLimitMs?: number;
  /** In dollars, for one chat. */
  maxCost?: number;
  /** Runs every command in the sandbox. */
  sandbox?: boolean;
  /** The command that must pass before a turn that changed files is finished. */
  check?: string;
  /** Every turn that changed files gets a proof, or the reason why not. */
  prove?: boolean;
  /** Whether the critic judges the run's patch. Absent leaves that to the settings. */
  critic?: boolean;
  /** What commands started goes on after the engine. The process must then be ended, since they would hold it. */
  leaveRunning?: boolean;
  /** Applies the project's settings without asking. */
  trust?: boolean;
  /** Set when `workspace` lies in a worktree. */
  worktree?: Isolation;
  holder?: Holder;
}
