import type { Confinement, SandboxAvailability } from './bounds/confinement.ts';
import type { WorkspaceOptions } from './bounds/options.ts';
import type { Processes } from './processes/processes.ts';

/** A directory to work in, and the owner of every process started there. */
export interface Workspace extends Readonly<WorkspaceOptions> {
  /** Commands and terminals. Their code loads on first use. */
  processes(): Promise<Processes>;
  /** Whether commands can be confined here. It is tried once, on first use. */
  sandboxAvailability(): Promise<SandboxAvailability>;
  /** For a client that turns out to have no shell: commands run here from now on, as if it had offered none. */
  dropHostShell(): void;
  /** Ends every command and terminal. */
  close(): Promise<void>;
}

export function createWorkspace(options: WorkspaceOptions): Workspace {
  let loading: Promise<Processes> | undefined;
  let probing: Promise<SandboxAvailability> | undefined;
  let isClosed = false;
  let { hostShell } = options;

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
    if (hostShell) {
      return Promise.resolve({
        available: false,
        reason: 'With --host-shell the client runs the commands, where no sandbox of ours can hold them.',
      });
    }

    probing ??= import('./sandbox/backend.ts').then(({ probeSandbox }) => probeSandbox(options));

    return probing;
  }

  async function close(): Promise<void> {
    isClosed = true;
    await (await loading)?.close();
  }

  return {
    ...options,
    get hostShell(): Workspace['hostShell'] {
      return hostShell;
    },
    dropHostShell(): void {
      hostShell = undefined;
    },
    processes,
    sandboxAvailability,
    close,
  };
}

/** In a worktree, a command that the policy leaves free is still kept to the copy, unless a person let it out. */
export async function confinementOf(
  workspace: Workspace,
  granted: Confinement = 'none',
  isLetOut = false,
): Promise<Confinement> {
  const isKept = granted === 'none' && workspace.worktree && !isLetOut;

  return isKept && (await workspace.sandboxAvailability()).available ? 'copy' : granted;
}
