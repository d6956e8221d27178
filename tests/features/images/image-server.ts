/** A scripted Stable Diffusion server. It answers 422 to a request that the protocol does not allow. */
import { json } from 'node:stream/consumers';
import * as z from 'zod/mini';
import { type Handler, PNG, serve, startSite } from '../../support/site.ts';

const between = (least: number, most: number) => z.int().check(z.gte(least), z.lte(most));
const plainOrder = z.strictObject({
  prompt: z.string(),
  model: z.string(),
  n: between(1, 4),
  steps: between(1, 100),
  guidance_scale: z.number().check(z.gte(0), z.lte(30)),
  response_format: z.enum(['url', 'b64_json']),
  size: z.optional(
    z.string().check(z.refine((size) => size.split('x').every((side) => Number(side) % 8 === 0))),
  ),
  negative_prompt: z.optional(z.string()),
  seed: z.optional(z.int()),
});
const streamOrder = z.extend(plainOrder, {
  progress_format: z.enum(['url', 'b64_json', 'none']),
  progress_interval: between(1, 100),
});

export const PLAIN = '/v1/images/generations';
export const STREAM = `${PLAIN}/stream`;

export const sendJson = (value: object, status = 200) =>
  serve('application/json', JSON.stringify(value), {}, status);

export const sendEvents = (...events: [string, object][]) =>
  serve(
    'text/event-stream',
    events.map(([name, data]) => `event: ${name}\r\ndata: ${JSON.stringify(data)}\r\n\r\n`).join(''),
  );

export async function imageServer(overrides: Record<string, Handler> = {}) {
  const orders: object[] = [];

  const taking =
    (schema, answer: (result: object) => Handler): Handler =>
    async (response, request) => {
      const { data: order, error } = schema.safeParse(await json(request));

      if (error || request.method !== 'POST' || request.headers.authorization) {
        return sendJson({ detail: error?.issues }, 422)(response, request);
      }

      const entry =
        order.response_format === 'url' ? { url: '/files/1.png' } : { b64_json: PNG.toString('base64') };

      orders.push(order);

      return answer({ created: 1700000000, data: Array(order.n).fill(entry) })(response, request);
    };

  const site = await startSite({
    '/v1/models': sendJson({ data: [{ id: 'flux' }, { id: 'sd35_medium' }] }),
    '/files/1.png': serve('image/png', PNG),
    [PLAIN]: taking(plainOrder, sendJson),
    [STREAM]: taking(streamOrder, (result) =>
      sendEvents(
        ['start', { total: 2 }],
        ['progress', { step: 1, total: 2, percent: 50, preview_url: '/previews/1.png' }],
        ['result', result],
      ),
    ),
    ...overrides,
  });

  return { ...site, orders };
}
