import http from 'node:http';
import https from 'node:https';
import { agentFor } from '../../platform/proxy.ts';
import type { Environment } from '../../protocol/host.ts';
import type { SocketOptions } from '../../remote/socket.ts';

/**
 * Goes through the user's proxy, if any. `signal` destroys the connection outright, since a WebSocket's own
 * goodbye waits half a minute for a relay that has frozen, and would keep the process alive.
 */
export async function socketOptionsFor(
  relayUrl: string,
  env: Environment,
  signal: AbortSignal,
): Promise<SocketOptions> {
  const url = new URL(relayUrl);
  const options: http.AgentOptions & { signal: AbortSignal } = { signal };
  const agent =
    (await agentFor(url, env, options)) ?? new (url.protocol === 'https:' ? https : http).Agent(options);

  // The client's types are written for browsers, which have no agents.
  return { agent: agent as unknown as string };
}
