import type { HostShell } from '../protocol/client-options.ts';
import type { Environment } from '../protocol/host.ts';
import type { SandboxAvailability } from './confinement.ts';
import type { Processes } from './processes/processes.ts';
import type { ProtectedPaths } from './protected-paths.ts';
import type { Isolation } from './worktrees/isolation.ts';

export interface WorkspaceOptions {
  /** An existing directory, absolute and with symlinks resolved. */
  root: string;
  home: string;
  /** What commands inherit. */
  env: Environment;
  /** Where output too long for the model is kept, beside that of other chats and nothing else. Made on first use. */
  scratchDirectory: string;
  protectedPaths: ProtectedPaths;
  /** Set when `root` lies in a worktree. */
  worktree?: Isolation;
  /** Runs the model's commands in our place. */
  hostShell?: HostShell;
  sandbox: {
    /** The user's additions to what confined commands may reach and write. */
    allowedHosts: readonly string[];
    writablePaths: readonly string[];
    /** Ours, and hidden from confined commands. */
    ownDirectories: readonly string[];
  };
}

/** A directory to work in, and the owner of every process started there. */
export interface Workspace extends Readonly<WorkspaceOptions> {
  /** Commands and terminals. Their code loads on first use. */
  processes(): Promise<Processes>;
  /** Whether commands can be confined here. It is tried once, on first use. */
  sandboxAvailability(): Promise<SandboxAvailability>;
  /** Ends every command and terminal. */
  close(): Promise<void>;
}

export function createWorkspace(options: WorkspaceOptions): Workspace {
  let loading: Promise<Processes> | undefined;
  let probing: Promise<SandboxAvailability> | undefined;
  let isClosed = false;

  async function processes(): Promise<Processes> {
    if (isClosed) {
      throw new Error('The workspace is closed, so nothing more can run in it.');
    }

    loading ??= import('./processes/processes.ts').then(({ createProcesses }) =>
      createProcesses(options, sandboxAvailability),
    );

    return loading;
  }

  function sandboxAvailability(): Promise<SandboxAvailability> {
    if (options.hostShell) {
      return Promise.resolve({
        available: false,
        reason: 'With --host-shell the client runs the commands, where no sandbox of ours can hold them.',
      });
    }

    probing ??= import('./sandbox/availability.ts').then(({ probeSandbox }) => probeSandbox(options));

    return probing;
  }

  async function close(): Promise<void> {
    isClosed = true;
    await (await loading)?.close();
  }

  return { ...options, processes, sandboxAvailability, close };
}
