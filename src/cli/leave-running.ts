import { IS_WINDOWS } from '../platform/windows/names.ts';
import { BananaError } from '../protocol/errors.ts';

async function exitWhenWritten(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write('', resolve));
  }

  process.exit();
}

/** For `--leave-running`. A job or terminal that is left would keep this process waiting, so it is ended here. */
export async function runAndExit(run: () => Promise<number>): Promise<number> {
  if (IS_WINDOWS) {
    throw new BananaError('unsupported', 'On Windows commands end with Banana. Leave out --leave-running.');
  }

  // By the next tick the exit code is set, and the run's last lines are on their way.
  return run().finally(() => setImmediate(exitWhenWritten));
}
