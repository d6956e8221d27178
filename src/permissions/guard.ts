/** Asks a model with no tools whether a command or URL is routine. Anything but a clear yes counts as no. */
import * as z from 'zod/mini';
import { messageOf } from '../protocol/errors.ts';
import type { Provider } from '../providers/provider.ts';
import { askForJson } from '../providers/side-request.ts';
import system from './guard.md';

const TIME_LIMIT_MS = 30_000;
const MAX_REQUEST_CHARACTERS = 20_000;
const MAX_REASON_CHARACTERS = 300;

const opinionSchema = z.object({ safe: z.boolean(), reason: z.string(), onRequest: z.optional(z.unknown()) });

export interface GuardOpinion {
  safe: boolean;
  reason: string;
  /** It is safe only because the user asked for it. */
  onRequest?: boolean;
  /** The model gave no answer, so another try may go otherwise. */
  hasFailed?: true;
}

export type GuardRequest =
  { command: string; typedInput?: string; directory?: string; findings?: string } | { url: string };

interface Consultation {
  provider: Provider;
  workspace: string;
  /** The user's latest messages, oldest first. */
  userMessages?: string[];
  signal: AbortSignal;
  timeLimitMs?: number;
}

export async function consultGuard(request: GuardRequest, consultation: Consultation): Promise<GuardOpinion> {
  const { provider, workspace, userMessages, signal, timeLimitMs = TIME_LIMIT_MS } = consultation;
  const input = JSON.stringify({ userMessages, ...request, workspace });

  if (JSON.stringify(request).length > MAX_REQUEST_CHARACTERS) {
    return { safe: false, reason: `it does not judge more than ${MAX_REQUEST_CHARACTERS} characters.` };
  }

  try {
    const { safe, reason, onRequest } = await askForJson(
      provider,
      { system, input, schema: opinionSchema, timeLimitMs },
      signal,
    );

    return {
      safe,
      reason: reason.replace(/\s+/g, ' ').trim().slice(0, MAX_REASON_CHARACTERS),
      onRequest: Boolean(onRequest),
    };
  } catch (error) {
    return { safe: false, reason: messageOf(error), hasFailed: true };
  }
}
