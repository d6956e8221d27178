/** Reads a streamed response into a reply. What each event means is the adapter's business. */
import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { BananaError } from '../protocol/errors.ts';
import type { Address } from './address.ts';
import { failureFrom, unexpectedAnswer } from './failures.ts';
import type { ModelEvent } from './provider.ts';
import type { Reply } from './reply.ts';
import { TransientError } from './retries.ts';
import { type ApiCall, MAX_ERROR_LENGTH, MEBIBYTE, type Transport } from './transport.ts';

const MAX_EVENT_MEBIBYTES = 16;
const MAX_STREAM_MEBIBYTES = 256;

export interface StreamedCall<Event> extends ApiCall {
  /** One JSON object a line, in place of server-sent events. */
  isLines?: boolean;
  reply: Reply;
  /** Applies one event to `reply`. */
  read(event: Event): void;
  /** `[DONE]` has followed some output, but no finish event has. The reply counts if this gives it a `stop`. */
  onBareDone?(reply: Reply): void;
}

type TextSink = (chunk: string) => void;

function eventFraming(onData: TextSink, onOverflow: () => never): TextSink {
  const parser = createParser({
    maxBufferSize: MAX_EVENT_MEBIBYTES * MEBIBYTE,
    onEvent: (event) => onData(event.data),
    onError: (error) => error.type === 'max-buffer-size-exceeded' && onOverflow(),
  });

  return (chunk) => parser.feed(chunk);
}

function lineFraming(onData: TextSink, onOverflow: () => never): TextSink {
  let pending = '';

  return (chunk): void => {
    const [first = '', ...rest] = chunk.split('\n');

    pending += first;

    if (pending.length > MAX_EVENT_MEBIBYTES * MEBIBYTE) {
      onOverflow();
    }

    for (const next of rest) {
      onData(pending);
      pending = next;
    }
  };
}

function applyEvent<Event>(address: Address, call: StreamedCall<Event>, data: string): void {
  if (call.reply.isOver || !data.trim()) {
    return;
  }

  if (data.trim() === '[DONE]') {
    call.reply.isOver = true;

    if (!call.reply.stop && call.reply.bytes > 0) {
      call.onBareDone?.(call.reply);
    }

    return;
  }

  try {
    const event = JSON.parse(data);

    if (event.error || event.object === 'error' || event.type === 'error') {
      throw failureFrom(address, { body: data.slice(0, MAX_ERROR_LENGTH) });
    }

    call.read(event);
  } catch (error) {
    throw error instanceof BananaError
      ? error
      : unexpectedAnswer(address, `an event in an unknown format: ${address.quote(data)}`);
  }
}

/** `opening` is the start of the body. */
function whyUnfinished(address: Address, response: IncomingMessage, opening: string): BananaError {
  const text = opening.trimStart();
  const isStream = /event-stream|ndjson/.test(response.headers['content-type'] ?? '');

  if (isStream || text === '' || /^(data:|event:|:)|"done":\s*false/.test(text)) {
    return new TransientError(`The reply from ${address.shown} ended before it was complete`);
  }

  return unexpectedAnswer(address, `one whole answer instead of a stream: ${address.quote(text)}`);
}

export async function* streamReply<Event>(
  transport: Transport,
  call: StreamedCall<Event>,
  signal: AbortSignal,
): AsyncGenerator<ModelEvent> {
  const { address } = transport;
  const { reply } = call;
  const feed = (call.isLines ? lineFraming : eventFraming)(
    (data) => applyEvent(address, call, data),
    () => {
      throw unexpectedAnswer(address, `an event of over ${MAX_EVENT_MEBIBYTES} MiB`);
    },
  );
  const response = await transport.open(call, signal);
  let opening = '';
  let length = 0;

  try {
    for await (const chunk of transport.read(response)) {
      opening += length < MAX_ERROR_LENGTH ? chunk : '';

      if (length === 0 && chunk.trimStart().startsWith('<')) {
        throw unexpectedAnswer(address, 'a web page instead of a reply');
      }

      length += chunk.length;

      if (length > MAX_STREAM_MEBIBYTES * MEBIBYTE) {
        throw unexpectedAnswer(address, `a reply of over ${MAX_STREAM_MEBIBYTES} MiB`);
      }

      feed(chunk);

      for (const event of reply.takeEvents()) {
        signal.throwIfAborted();
        yield event;
      }

      if (reply.isOver) {
        break;
      }
    }
  } finally {
    release(response, reply.isOver);
  }

  const finish = reply.finishEvent();

  signal.throwIfAborted();

  if (!finish) {
    throw whyUnfinished(address, response, opening);
  }

  yield finish;
}

/** A finished response drains in the background, so that its connection is kept and nothing waits for it. */
function release(response: IncomingMessage, isOver: boolean): void {
  if (!isOver) {
    response.destroy();

    return;
  }

  if (!response.complete) {
    response.socket.unref();
  }

  response.resume();
}
