/** The relay over plain requests: the phone app's files, and what its service worker needs with no socket. */
import { existsSync } from 'node:fs';
import type { HttpBindings } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { postSchema, type Refusal, ROUTES } from '../wire.ts';
import { type Relay, refusalOf, refuse } from './calls.ts';
import { MAX_NOTIFICATIONS_PER_WINDOW, MAX_POST_BYTES, NOTIFICATION_WINDOW_MS } from './limits.ts';
import { authenticate, passToMachine } from './members.ts';

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'font', 'connect', 'manifest', 'worker'].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export const RESPONSE_HEADERS = {
  'content-security-policy': CONTENT_SECURITY_POLICY,
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cache-control': 'no-cache',
};

const STATUSES: Partial<Record<Refusal, 400 | 401 | 429>> = {
  malformed: 400,
  unknown_pairing: 401,
  too_fast: 429,
};

export function createRoutes(relay: Relay, appDirectory: string): Hono<{ Bindings: HttpBindings }> {
  const routes = new Hono<{ Bindings: HttpBindings }>();
  const limited = bodyLimit({
    maxSize: MAX_POST_BYTES,
    onError: (context): Response => context.json({ refusal: 'malformed' }, 413),
  });

  routes.get(`/${ROUTES.pushKey}`, (context) => context.json({ key: relay.pusher.publicKey }));

  routes.post(`/${ROUTES.send}`, limited, async (context) => {
    const body = await context.req.json().catch(() => undefined);
    const { pairingId, token, envelope } = postSchema.safeParse(body).data ?? refuse('malformed');

    await authenticate(relay, { pairingId, token, role: 'phone' });

    if (
      (await relay.store.count(`posts:${pairingId}`, NOTIFICATION_WINDOW_MS)) > MAX_NOTIFICATIONS_PER_WINDOW
    ) {
      refuse('too_fast');
    }

    return context.json({ value: await passToMachine(relay, pairingId, envelope) });
  });

  if (existsSync(appDirectory)) {
    routes.get('*', serveStatic({ root: appDirectory }));
  }

  routes.onError((error, context) => {
    const refusal = refusalOf(relay, error);

    return context.json({ refusal }, STATUSES[refusal] ?? 503);
  });

  return routes;
}
