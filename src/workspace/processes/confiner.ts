import { messageOf } from '../../protocol/errors.ts';
import type { Confinement, SandboxAvailability } from '../bounds/confinement.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import type { CommandSandbox, Sandbox } from '../sandbox/sandbox.ts';

/** Loads and opens the sandbox for the first confined command, and again if it has died. */
export class Confiner {
  private opening: Promise<Sandbox | undefined> = Promise.resolve(undefined);
  private confineToWorktree: ((cwd: string) => Promise<CommandSandbox>) | undefined;
  private isClosed = false;

  constructor(
    private readonly options: WorkspaceOptions,
    private readonly availability: () => Promise<SandboxAvailability>,
  ) {}

  /** Throws rather than let a confined command run outside the sandbox. */
  async sandboxFor(confinement: Confinement, cwd: string): Promise<CommandSandbox | undefined> {
    const { worktree, env } = this.options;

    // With no sandbox there is no overlay, only links to the user's dependencies.
    if (confinement === 'none' && worktree?.overlays?.length) {
      await (await import('../sandbox/borrowing.ts')).copyOverlays(worktree, env);
    }

    if (confinement === 'none' || confinement === 'copy') {
      await (await this.opening)?.releasePorts();
    }

    try {
      return confinement === 'none' ? undefined : await this.confine(confinement, cwd);
    } catch (error) {
      throw new Error(
        `Not run, as the sandbox could not be set up: ${messageOf(error)}\n` +
          'Tell the user, or ask them to let it run unconfined by calling again with outside_sandbox: true.',
      );
    }
  }

  async serves(port: number): Promise<boolean> {
    return (await (await this.opening)?.serves(port)) ?? false;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await (await this.opening)?.close();
  }

  private async confine(confinement: Exclude<Confinement, 'none'>, cwd: string): Promise<CommandSandbox> {
    if (confinement === 'copy') {
      this.confineToWorktree ??= (await import('../sandbox/worktree-sandbox.ts')).openWorktreeSandbox(
        this.options,
      );

      return this.confineToWorktree(cwd);
    }

    const opened = this.opening.then((sandbox) => (sandbox?.isOpen() ? sandbox : this.open(sandbox)));

    this.opening = opened.catch(() => undefined);

    return (await opened).confine(confinement, cwd);
  }

  private async open(dead: Sandbox | undefined): Promise<Sandbox> {
    await dead?.close();

    if (this.isClosed) {
      throw new Error('the workspace is closed.');
    }

    const availability = await this.availability();

    if (!availability.available) {
      throw new Error(availability.reason);
    }

    return (await import('../sandbox/sandbox.ts')).openSandbox(this.options);
  }
}
