import type { HostShell } from '../../protocol/client/options.ts';
import { messageOf } from '../../protocol/errors.ts';
import { WireError } from '../../protocol/stdio-wire.ts';
import type { CommandRequest, CommandResult } from '../../workspace/processes/command.ts';
import { OutputCapture } from '../../workspace/processes/output-capture.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { joinLines } from '../wording.ts';

/** How long past a command's own limit the client may take to say that it timed out. */
const GRACE_MS = 10_000;
const UNSTOPPED = '[The client runs this command and cannot be told to stop it, so it may still be running.]';

/** The answers of a client that has no shell. After any other failure the command may have run already. */
const NO_SHELL = ['no_shell_backend', 'method_not_implemented'];

/** Has the client run a command. It runs here instead only when the client has no shell. */
export async function runHosted(
  hostShell: HostShell,
  request: CommandRequest,
  workspace: Workspace,
): Promise<CommandResult> {
  const { command, cwd, timeoutMs, signal, confinement = 'none' } = request;

  if (confinement !== 'none') {
    throw new Error("Not run: this command needs the sandbox, and the client's shell has none.");
  }

  const deadline = AbortSignal.timeout(timeoutMs + GRACE_MS);
  const rest = { leftRunning: false, blocks: [] };

  try {
    const result = await hostShell(
      { command, cwd, timeout_ms: timeoutMs },
      AbortSignal.any([signal, deadline]),
    );
    const capture = new OutputCapture(workspace.scratchDirectory);

    capture.add(Buffer.from(joinLines(result.stdout?.trimEnd(), result.stderr ?? undefined)));

    return {
      ...rest,
      ending: result.timed_out ? { kind: 'timeout' } : { kind: 'exit', code: result.exit_code },
      output: capture.finish(),
      savedPath: capture.savedPath,
    };
  } catch (error) {
    if (signal.aborted || deadline.aborted) {
      return { ...rest, ending: { kind: signal.aborted ? 'interrupt' : 'timeout' }, output: UNSTOPPED };
    }

    if (error instanceof WireError && NO_SHELL.includes(error.code)) {
      workspace.dropHostShell();

      return (await workspace.processes()).run(request);
    }

    const code = error instanceof WireError ? ` (${error.code})` : '';

    throw new Error(`The client's shell failed${code}: ${messageOf(error)}`);
  }
}
