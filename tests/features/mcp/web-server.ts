/** The sample server over streamable HTTP on loopback, behind OAuth where a test asks for it. */
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { temporaryDirectory, writeFiles } from '../../support/machine.ts';

const { sampleServer } = await import(new URL('sample-server.mjs', import.meta.url).href);

/** A program for `BROWSER` that visits the address, as a user who agrees would. */
export function agreeingBrowser() {
  const folder = temporaryDirectory();

  writeFiles(folder, { browser: `#!/bin/sh\nexec "${process.execPath}" -e 'fetch(process.argv[1])' "$1"\n` });
  chmodSync(join(folder, 'browser'), 0o755);

  return join(folder, 'browser');
}

/** Each refresh token works once, as at most real servers. */
function authority() {
  const access = new Set<string>();
  const refresh = new Set<string>();
  const challenges = new Set<string>();
  const issued: string[] = [];
  const grants: string[] = [];

  async function token(request: Request) {
    const form = new URLSearchParams(await request.text());
    const proof = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url');
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];

    if (!challenges.delete(proof) && !refresh.delete(form.get('refresh_token') ?? '')) {
      return Response.json({ error: 'invalid_grant' }, { status: 400 });
    }

    grants.push(form.get('grant_type') ?? '');
    issued.push(access_token, refresh_token);
    access.add(access_token);
    refresh.add(refresh_token);

    return Response.json({ access_token, refresh_token, token_type: 'Bearer' });
  }

  /** Undefined for a request that may pass. */
  async function answer(request: Request) {
    const { origin, pathname, searchParams: query } = new URL(request.url);

    switch (pathname) {
      case '/resource':
        return Response.json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
      case '/.well-known/oauth-authorization-server':
        return Response.json({
          issuer: origin,
          authorization_endpoint: `${origin}/authorize`,
          token_endpoint: `${origin}/token`,
          registration_endpoint: `${origin}/register`,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
        });
      case '/register':
        return Response.json({ ...(await request.json()), client_id: randomUUID() });
      case '/authorize':
        challenges.add(query.get('code_challenge') ?? '');

        return Response.redirect(`${query.get('redirect_uri')}?code=granted&state=${query.get('state')}`);
      case '/token':
        return token(request);
      default: {
        const headers = { 'www-authenticate': `Bearer resource_metadata="${origin}/resource"` };
        const isKnown = access.has(request.headers.get('authorization')?.replace('Bearer ', '') ?? '');

        return isKnown ? undefined : new Response(null, { status: 401, headers });
      }
    }
  }

  return { answer, access, refresh, issued, grants };
}

export async function webServer(options: { tools?: string[]; oauth?: true; newestOnly?: true } = {}) {
  const calls: string[] = [];
  const requests: Request[] = [];
  const oauth = authority();
  const sessions = new Map<string, WebStandardStreamableHTTPServerTransport>();
  const create = () =>
    sampleServer({
      ...options,
      log: (line: string) => calls.push(line),
      die: () => server.closeAllConnections(),
    });
  const newest = createMcpHandler(create, { legacy: 'reject' });

  async function serve(request: Request) {
    const id = request.headers.get('mcp-session-id');

    if (id) {
      return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
    }

    const transport: WebStandardStreamableHTTPServerTransport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
    });

    await create().connect(transport);

    return transport.handleRequest(request);
  }

  const listener = getRequestListener(
    async (request) => {
      requests.push(request);

      const refusal = options.oauth && (await oauth.answer(request));

      return refusal ?? (options.newestOnly ? newest.fetch(request) : serve(request));
    },
    { overrideGlobalObjects: false },
  );
  const server = createServer(listener);

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return { origin, url: `${origin}/mcp`, calls, requests, sessions, oauth };
}
