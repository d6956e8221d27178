/** The SDK's own framing ends the connection at a line that is too long or too deep. This one answers and goes on. */

import type { Readable, Writable } from 'node:stream';
import { type AnyMessage, type JsonRpcId, RequestError, type Stream } from '@agentclientprotocol/sdk';
import { tryJson } from '../../platform/fallback.ts';
import { isTooDeep, lineSplitter, MAX_DEPTH } from '../../platform/stdio-lines.ts';

const MAX_LINE_MEBIBYTES = 32;

/** Clients put the id before the params, so a request that is refused unread can still be answered. */
const LEADING_ID =
  /^\s*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*"id"\s*:\s*(?:(\d{1,15})\b|"([\w-]*)")/;

function leadingId(line: string): JsonRpcId {
  const [, number, text = null] = LEADING_ID.exec(line) ?? [];

  return number === undefined ? text : Number(number);
}

/** Text that was cut can end in half a character, which the JSON parsers of some editors refuse. */
function wholeCharacters(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\ufffd') : value;
}

export function messageStream(input: Readable, output: Writable): Stream {
  const write = (message: AnyMessage): void =>
    void output.write(`${JSON.stringify(message, wholeCharacters)}\n`);

  function refuse(id: JsonRpcId, error: RequestError): void {
    write({ jsonrpc: '2.0', id, error: error.toErrorResponse() });
  }

  function refuseUnread(line: string, excess: string): void {
    refuse(leadingId(line), RequestError.invalidRequest(undefined, `a message may ${excess}.`));
  }

  const readable = new ReadableStream<AnyMessage>({
    start(controller): void {
      function take(line: string): void {
        // The SDK checks its shape.
        const message = tryJson<AnyMessage>(line);

        if (message === undefined) {
          refuse(null, RequestError.parseError());
        } else if (isTooDeep(message)) {
          refuseUnread(line, `nest at most ${MAX_DEPTH} levels`);
        } else {
          controller.enqueue(message);
        }
      }

      const split = lineSplitter(
        take,
        (start) => refuseUnread(start, `have at most ${MAX_LINE_MEBIBYTES} MiB`),
        MAX_LINE_MEBIBYTES * 1024 * 1024,
      );

      input.on('data', split);
      input.once('error', (error) => controller.error(error));
      input.once('end', () => {
        split(Buffer.from('\n'));
        controller.close();
      });
    },
    cancel(): void {
      input.removeAllListeners('data').removeAllListeners('end').destroy();
    },
  });

  return { readable, writable: new WritableStream({ write }) };
}
