import { agentFor } from '../../platform/proxy.ts';
import type { Environment } from '../../protocol/host.ts';
import type { SocketOptions } from '../../remote/socket.ts';

/**
 * Goes through the user's proxy, if any. `signal` destroys the connection outright, since a WebSocket's own
 * close waits half a minute for a relay that has frozen, and would keep the process alive.
 */
export async function socketOptionsFor(
  relayUrl: string,
  env: Environment,
  signal: AbortSignal,
): Promise<SocketOptions> {
  const agent = await agentFor(new URL(relayUrl), env, { signal });

  // The client's types are written for browsers, which have no agents.
  return { agent: agent as unknown as string };
}
