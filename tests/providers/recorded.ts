/** Real providers' traffic, read from a folder beside the checkout. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';

const FOLDER = new URL('../../../shared/recordings/', import.meta.url);

export const HAS_RECORDINGS = existsSync(FOLDER);

interface Exchange {
  status: number;
  body: string;
  /** The request that the provider was answering, where it was recorded. */
  request?: object;
}

export function recordingNames() {
  return readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\/.+\./.test(name) && !name.startsWith('LICENSES'))
    .sort();
}

function frame(event) {
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}

/** Banana only streams, so an answer that was recorded whole is put into the fewest events that carry it. */
function asStream(body: string) {
  const whole = /^\{.*\}$/.test(body) ? JSON.parse(body) : {};

  if (whole.choices) {
    const [{ message, finish_reason }] = whole.choices;

    const delta = { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ ...call, index })) };

    return frame({ ...whole, choices: [{ index: 0, delta, finish_reason }] });
  }

  if (whole.output) {
    const items = whole.output.map((item, output_index) => ({
      type: 'response.output_item.done',
      output_index,
      item,
    }));

    return [...items, { type: 'response.completed', response: whole }].map(frame).join('');
  }

  return body;
}

function readExchanges(name: string): Exchange[] {
  const text = readFileSync(new URL(name, FOLDER), 'utf8');

  if (name.endsWith('.chunks.txt')) {
    return text.split(/^(?=\{"type":"response\.created")/m).map((lines) => ({
      status: 200,
      body: lines
        .trim()
        .split('\n')
        .map((line) => frame(JSON.parse(line)))
        .join(''),
    }));
  }

  if (name.endsWith('.json')) {
    return [{ status: 400, body: text }];
  }

  if (name.endsWith('.rig.yaml')) {
    return loadAll(text).map(({ when, then }) => ({
      status: then.status,
      body: then.body,
      request: when.body ? JSON.parse(when.body) : undefined,
    }));
  }

  return loadAll(text)[0].interactions.map(({ request, response }) => ({
    status: response.code ?? response.status.code,
    body: response.body?.string ?? response.body ?? JSON.stringify(response.parsed_body),
    request: request.parsed_body ?? JSON.parse(request.body),
  }));
}

export function exchangesIn(name: string): Exchange[] {
  return readExchanges(name).map((exchange) => ({ ...exchange, body: asStream(exchange.body) }));
}
