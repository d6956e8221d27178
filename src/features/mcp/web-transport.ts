import {
  INTERNAL_ERROR,
  isJSONRPCRequest,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Environment } from '../../protocol/host.ts';
import { bearerOf } from './oauth.ts';
import { proxiedFetch } from './proxied-fetch.ts';
import type { WebTarget } from './settings.ts';
import type { TokenStore } from './token-store.ts';
import { waitAtMost } from './waiting.ts';

export const STREAM_ENDED = 'the stream ended before the answer.';
const END_SESSION_MS = 500;

type SendArguments = Parameters<StreamableHTTPClientTransport['send']>;

class StreamableTransport extends StreamableHTTPClientTransport {
  /** The SDK leaves a request whose stream has died to wait out its time. It ignores a second answer. */
  override send(message: SendArguments[0], options?: SendArguments[1]): Promise<void> {
    const onRequestStreamEnd = (): void => {
      if (isJSONRPCRequest(message)) {
        this.onmessage?.({
          jsonrpc: '2.0',
          id: message.id,
          error: { code: INTERNAL_ERROR, message: STREAM_ENDED },
        });
      }
    };

    return super.send(message, {
      ...options,
      onRequestStreamEnd: options?.onRequestStreamEnd ?? onRequestStreamEnd,
    });
  }

  override async close(): Promise<void> {
    await waitAtMost(this.terminateSession(), END_SESSION_MS);
    await super.close();
  }
}

interface WebTransportOptions {
  target: WebTarget;
  tokens: TokenStore | undefined;
  env: Environment;
  signal: AbortSignal;
  sse: boolean;
}

export function webTransport({ target, tokens, env, signal, sse }: WebTransportOptions): Transport {
  const url = new URL(target.url);
  const hasOwnLogin = Object.keys(target.headers).some((name) => name.toLowerCase() === 'authorization');
  const options = {
    fetch: proxiedFetch(env, signal),
    requestInit: { headers: target.headers },
    authProvider: tokens && !hasOwnLogin ? bearerOf(target, tokens, env) : undefined,
  };

  return sse ? new SSEClientTransport(url, options) : new StreamableTransport(url, options);
}
