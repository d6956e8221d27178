/** Has a model summarise messages. More than fits its window goes in pieces, each merged into the last. */

import { contentOf, shorten, speakerOf } from '../../agent/log/excerpt.ts';
import { sizeOfText } from '../../agent/log/size.ts';
import { BananaError } from '../../protocol/errors.ts';
import { type AssistantMessage, type Message, textOf } from '../../protocol/messages.ts';
import type { Provider } from '../../providers/provider.ts';
import { askOnce } from '../../providers/side-request.ts';
import system from './summary.md';

/** For each piece. The provider has retried whatever may pass by itself. */
const MAX_ATTEMPTS = 2;
const MIN_PIECE_TOKENS = 500;
const MAX_PART_TOKENS = { user: 8000, assistant: 2000, tool: 600 };
const WORDS_PER_TOKEN = 0.6;
/** Models count words badly. */
const LENGTH_TOLERANCE = 2;

export interface SummaryJob {
  provider: Provider;
  messages: readonly Message[];
  earlier: string | undefined;
  /** What the user wants it to dwell on. */
  focus: string | undefined;
  /** In estimated tokens: the length to ask for, and how much of the record one request may hold. */
  length: number;
  pieceSize: number;
  signal: AbortSignal;
  /** `share` of the messages have been read. */
  onProgress(share: number): void;
}

/** As JSON, nothing inside a result can pass for a line from the user. */
function pieceFrom(messages: readonly Message[], size: number): string[] {
  const lines: string[] = [];
  let left = size;

  for (const message of messages) {
    const text = shorten(contentOf(message, MAX_PART_TOKENS[message.role]), size);
    const line = JSON.stringify({ from: speakerOf(message), text });

    left -= sizeOfText(line);

    if (left < 0 && lines.length > 0) {
      break;
    }

    lines.push(line);
  }

  return lines;
}

async function ask(job: SummaryJob, earlier: string | undefined, lines: string[]): Promise<AssistantMessage> {
  const text = [
    earlier && `The summary so far:\n${earlier}`,
    `The record:\n${lines.join('\n')}`,
    job.focus && `The user asks that the summary keep this above all: ${job.focus}`,
    `Now write the summary, in at most ${Math.round(job.length * WORDS_PER_TOKEN)} words.`,
  ]
    .filter(Boolean)
    .join('\n\n');

  return askOnce(job.provider, system, text, job.signal);
}

/** Throws when there is no summary to be had. */
export async function summarise(job: SummaryJob): Promise<string> {
  let { earlier: summary, pieceSize } = job;
  let done = 0;
  let attempts = 0;

  while (done < job.messages.length) {
    const lines = pieceFrom(job.messages.slice(done), pieceSize);

    job.onProgress(done / job.messages.length);

    const reply = await ask(job, summary, lines).catch((error: unknown) => {
      if (error instanceof BananaError && error.code === 'context_overflow' && pieceSize > MIN_PIECE_TOKENS) {
        return undefined;
      }

      throw error;
    });

    if (!reply) {
      pieceSize = Math.min(pieceSize, sizeOfText(lines.join('\n'))) / 2;
      continue;
    }

    const text = reply.stop === 'refusal' ? '' : textOf(reply).trim();

    attempts += 1;

    // One that was cut off is better than none, but only as the last resort.
    if (text && (reply.stop !== 'length' || attempts === MAX_ATTEMPTS)) {
      summary = shorten(text, job.length * LENGTH_TOLERANCE);
      done += lines.length;
      attempts = 0;
    } else if (attempts === MAX_ATTEMPTS) {
      throw new BananaError('unavailable', `The model gave no summary in ${MAX_ATTEMPTS} tries.`);
    }
  }

  return summary ?? '';
}
