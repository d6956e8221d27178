import type { Client } from '../../protocol/client.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';

export interface ChatOptions {
  resume?: string | true;
  env: Environment;
  version: string;
  commandName: string;
}

/** Runs the interactive chat on the process's terminal, and resolves to the exit code. */
export async function runChat(_client: Client, options: ChatOptions): Promise<number> {
  throw new BananaError('config', `This build has no interactive chat. Use ${options.commandName} -p.`);
}
