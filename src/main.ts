/** Reads the process, and hands over to the one subcommand that the arguments ask for. */

import { homedir } from 'node:os';
import manifest from '../package.json' with { type: 'json' };
import { parseArguments } from './cli/arguments.ts';
import { dispatch } from './cli/dispatch.ts';
import { exitCodeOf } from './frontends/exit-codes.ts';
import { printDiagnostic } from './frontends/headless.ts';
import { copyEnvironment } from './platform/environment.ts';
import { BananaError, failureOf } from './protocol/errors.ts';

function currentDirectory(): string {
  try {
    return process.cwd();
  } catch {
    throw new BananaError('not_found', 'The current directory has been deleted. Change to another one.');
  }
}

/** `commandName` is the name that the program was started by: `banana` or `banya`. */
export async function main(commandName: string): Promise<void> {
  try {
    const invocation = await parseArguments(commandName, manifest.version, process.argv.slice(2));

    process.exitCode = await dispatch(commandName, invocation, () => ({
      env: copyEnvironment(process.env),
      cwd: currentDirectory(),
      home: homedir(),
    }));
  } catch (error) {
    // Only a fault of our own gets a stack trace.
    const isExpected = error instanceof BananaError || !(error instanceof Error);

    printDiagnostic(isExpected ? failureOf(error).message : (error.stack ?? error.message));
    process.exitCode = exitCodeOf(failureOf(error));
  }
}
