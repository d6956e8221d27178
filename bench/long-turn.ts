/**
 * A scripted model for a turn of many shell steps. The tests' server checks and keeps every request, which takes
 * longer with each step and differs by wire format. This one writes the same frames, and reads next to nothing.
 */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { anthropic } from '../tests/support/model-server/anthropic.ts';
import { chatCompletions } from '../tests/support/model-server/chat-completions.ts';
import { play, sendJson } from '../tests/support/model-server/playback.ts';
import { responses } from '../tests/support/model-server/responses.ts';
import type { Reply, ScriptedCall } from '../tests/support/model-server/script.ts';
import type { ScriptedWire } from '../tests/support/model-server/wire.ts';

const WIRES: Record<string, ScriptedWire<unknown>> = {
  '/v1/messages': anthropic,
  '/v1/responses': responses,
  '/v1/chat/completions': chatCompletions,
};

/** A request without tools is for a title or the like, and is no step. */
const TOOLS = '"tools":[{';

/** Each step adds a line to this file, so it needs a checkpoint and leaves proof that it ran. */
export const STEP_FILE = 'steps.txt';

export interface LongTurn {
  steps: number;
  shell(command: string): ScriptedCall;
  /** How long the model takes to begin each reply. */
  thinkingMs: number;
}

export interface TurnRecord {
  /** `performance.now()` when the whole of the first request had arrived, and the size of its body. */
  first?: { receivedAt: number; bytes: number };
  /** For each step, from the end of the reply to the arrival of the next request. */
  stepMs: number[];
}

export interface LongTurnModel {
  url: string;
  /** Starts the script afresh. The record fills as requests come. */
  begin(turn: LongTurn): TurnRecord;
  close(): void;
}

/** Numbered, because some agents take identical calls for a loop. */
function stepCommand(step: number): string {
  return `echo ${step} >> ${STEP_FILE}; echo hi ${step}`;
}

export async function startLongTurnModel(): Promise<LongTurnModel> {
  let turn: LongTurn | undefined;
  let record: TurnRecord = { stepMs: [] };
  let firstBody: unknown;
  let answeredAt = Number.NaN;

  async function answer(
    incoming: IncomingMessage,
    response: ServerResponse,
    chunks: Buffer[],
  ): Promise<void> {
    const receivedAt = performance.now();
    const body = Buffer.concat(chunks);
    const wire = WIRES[new URL(incoming.url ?? '', 'http://127.0.0.1').pathname];
    const context = { headers: incoming.headers, capabilities: [], dialect: 'plain' as const };

    if (!wire || !turn) {
      return sendJson(response, 404, { error: { message: 'Not found' } });
    }

    if (!body.includes(TOOLS)) {
      return play(response, wire, JSON.parse(body.toString()), { text: 'A title' }, context);
    }

    if (record.first) {
      record.stepMs.push(receivedAt - answeredAt);
    } else {
      record.first = { receivedAt, bytes: body.length };
      firstBody = JSON.parse(body.toString());
    }

    const step = record.stepMs.length + 1;
    const reply: Reply = step <= turn.steps ? { calls: [turn.shell(stepCommand(step))] } : { text: 'Done.' };

    if (turn.thinkingMs > 0) {
      await sleep(turn.thinkingMs);
    }

    await play(response, wire, firstBody, reply, context);
    answeredAt = performance.now();
  }

  const server = createServer((incoming, response) => {
    const chunks: Buffer[] = [];

    incoming.on('data', (chunk) => chunks.push(chunk));
    incoming.on('end', () =>
      answer(incoming, response, chunks).catch((error) =>
        sendJson(response, 400, { error: { message: String(error) } }),
      ),
    );
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    begin(next): TurnRecord {
      turn = next;
      record = { stepMs: [] };

      return record;
    },
    close: () => server.close().closeAllConnections(),
  };
}
