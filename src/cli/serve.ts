/** Starts a front end that serves other programs, and opens engines as it needs them. */

import type { EngineOptions } from '../engine/configuration/options.ts';
import { createBanana } from '../features/index.ts';
import { findDirectories } from '../platform/environment.ts';
import type { Client } from '../protocol/client/client.ts';
import type { ClientOptions } from '../protocol/client/options.ts';
import { BananaError } from '../protocol/errors.ts';
import type { ServerInvocation } from './server-arguments.ts';

export async function serve(
  invocation: Exclude<ServerInvocation, { command: 'relay' }>,
  options: EngineOptions,
  version: string,
): Promise<number> {
  for (const flag of ['sidecar', 'worktree'] as const) {
    if (invocation.flags[flag]) {
      throw new BananaError(
        'invalid_input',
        `--${flag} is for the chat, -p and run. A server cannot take it.`,
      );
    }
  }

  const openClient = (chosen?: ClientOptions): Client => createBanana({ ...options, ...chosen });
  const { host } = options;

  switch (invocation.command) {
    case 'api':
      return (await import('../frontends/api/main.ts')).runApi(openClient, {
        ...invocation.flags,
        version,
        loadToken: async () => (await import('../config/api-token.ts')).loadApiToken(findDirectories(host)),
      });
    case 'core':
      return (await import('../frontends/stdio/main.ts')).runCore(openClient, {
        ...invocation.flags,
        version,
        cwd: host.cwd,
      });
    case 'acp':
      return (await import('../frontends/acp/main.ts')).runAcp(openClient, { version, cwd: host.cwd });
  }
}
