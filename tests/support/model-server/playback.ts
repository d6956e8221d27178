/** Writes one scripted reply, with whatever mishap it asks for. */
import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply } from './script.ts';
import type { Context, Frame, FullReply, ScriptedWire } from './wire.ts';

export function sendJson(response: ServerResponse, status: number, body: object, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

function withDefaults(reply: Reply): FullReply {
  return {
    text: reply.text ?? '',
    reasoning: reply.reasoning ?? '',
    calls: (reply.calls ?? []).map((call) => ({
      id: call.id ?? `call_${randomUUID().slice(0, 8)}`,
      name: call.name,
      arguments: call.rawArguments ?? JSON.stringify(call.args ?? {}),
    })),
    stop: reply.stop,
    noFinishReason: reply.noFinishReason,
    usage: { input: 10, output: 5, cacheRead: 0, cacheWrite: 0, ...reply.usage },
  };
}

function framesToSend(frames: Frame[], reply: Reply): Frame[] {
  if (reply.cut === 'mid_text' || reply.cut === 'mid_arguments') {
    const phase = reply.cut === 'mid_text' ? 'text' : 'arguments';
    const last = frames.findLastIndex((frame) => frame.phase === phase);

    if (last < 0) {
      throw new Error(`the reply has no ${phase} to cut`);
    }

    return frames.slice(0, last);
  }

  if (reply.stall || reply.failMidStream) {
    return frames.filter(({ phase }) => phase === 'lead' || phase === 'text');
  }

  return reply.cut ? frames.filter(({ phase }) => phase !== 'finish') : frames;
}

export async function play<Body>(
  response: ServerResponse,
  wire: ScriptedWire<Body>,
  body: Body,
  reply: Reply,
  context: Context,
) {
  if (reply.fail) {
    const failure = { message: `Scripted failure ${reply.fail.status}`, ...reply.fail };

    sendJson(response, failure.status, wire.errorBody(failure), failure.headers);

    return;
  }

  if (reply.stall === 'before_headers') {
    return;
  }

  const frames = framesToSend(wire.frames(withDefaults(reply), body, context), reply);

  response.writeHead(200, { 'content-type': wire.contentType });
  response.write('');

  for (const frame of frames) {
    if (response.destroyed) {
      return;
    }

    response.write(frame.data);

    if (reply.delayMs) {
      await sleep(reply.delayMs);
    }
  }

  if (reply.failMidStream) {
    const failure = reply.failMidStream === true ? {} : reply.failMidStream;

    response.end(wire.errorFrame({ status: 529, message: 'Overloaded', ...failure }));
  } else if (!reply.stall) {
    response.end();
  }
}
