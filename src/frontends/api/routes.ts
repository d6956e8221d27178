/** The HTTP side. */
import { Hono } from 'hono';
import { cors } from 'hono/cors';
import { HTTPException } from 'hono/http-exception';
import type { Client } from '../../protocol/client/client.ts';
import type { LiveSettings } from '../../protocol/client/requests.ts';
import { messageOf } from '../../protocol/errors.ts';
import { openApiDocument, socketSchema } from './documents.ts';
import { type Gate, UNAUTHORISED } from './gate.ts';
import type { Hub } from './hub.ts';
import type { HttpReply } from './replies.ts';
import { listSessions } from './shapes.ts';
import { answerVoice } from './voice.ts';

export function createRoutes(gate: Gate, hub: Hub, version: string): Hono {
  const { limits } = hub;
  const app = new Hono({ strict: false });
  const client = (): Promise<Client> => hub.forHttp.client();
  const settings = async (): Promise<LiveSettings> => (await client()).request('settings.read');
  let voiceRequests = 0;

  app.use(
    cors({ origin: (origin) => (gate.isListed(origin) ? origin : null), allowMethods: ['GET', 'POST'] }),
  );
  app.use(async ({ req, header }, next) => {
    const bearer = /^Bearer +(.*)$/i.exec(req.header('authorization') ?? '')?.[1];

    header('Cache-Control', 'no-store');
    header('X-Content-Type-Options', 'nosniff');

    if (!gate.accepts(bearer) && !gate.accepts(req.query('token'))) {
      header('WWW-Authenticate', 'Bearer');

      throw new HTTPException(401, { message: UNAUTHORISED });
    }

    await next();
  });

  app.get('/api/status', async ({ json }) => {
    const { provider, model } = await settings();

    return json({ status: 'running', provider, model } satisfies HttpReply<'status'>);
  });
  app.get('/api/sessions', async ({ json }) => json(await listSessions(await client())));
  app.get('/api/config', async ({ json }) => json(await settings()));
  app.get('/api/docs', async ({ json }) =>
    json({ docs: await (await client()).request('help.docs') } satisfies HttpReply<'docs'>),
  );
  app.get('/api/openapi.json', ({ json }) => json(openApiDocument(version)));
  app.get('/api/schemas/requests.json', ({ json }) => json(socketSchema('requests')));
  app.get('/api/schemas/replies.json', ({ json }) => json(socketSchema('replies')));

  app.post('/api/voice', async ({ req, json }) => {
    if (voiceRequests >= limits.voiceRequests) {
      throw new HTTPException(429, {
        message: `At most ${limits.voiceRequests} voice requests run at once.`,
      });
    }

    voiceRequests += 1;

    try {
      return json(await answerVoice(req.raw, hub));
    } finally {
      voiceRequests -= 1;
    }
  });

  app.notFound(({ json }) =>
    json({ error: 'There is no such route. GET /api/openapi.json lists them.' }, 404),
  );
  app.onError((error, { json }) =>
    json({ error: messageOf(error) }, error instanceof HTTPException ? error.status : 500),
  );

  return app;
}
