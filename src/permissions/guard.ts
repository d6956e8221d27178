/** Asks a model with no tools whether a command or URL is routine. Anything but a clear yes counts as no. */
import * as z from 'zod/mini';
import { messageOf } from '../protocol/errors.ts';
import type { Provider } from '../providers/provider.ts';
import { askForJson } from '../providers/side-request.ts';
import system from './guard.md';

const TIME_LIMIT_MS = 30_000;
const MAX_REQUEST_CHARACTERS = 20_000;
const MAX_REASON_CHARACTERS = 300;

const opinionSchema = z.object({ safe: z.boolean(), reason: z.string() });

export type GuardOpinion = z.infer<typeof opinionSchema>;

export type GuardRequest =
  { command: string; typedInput?: string; directory?: string; findings?: string } | { url: string };

interface Consultation {
  provider: Provider;
  workspace: string;
  signal: AbortSignal;
  timeLimitMs?: number;
}

export async function consultGuard(request: GuardRequest, consultation: Consultation): Promise<GuardOpinion> {
  const { provider, workspace, signal, timeLimitMs = TIME_LIMIT_MS } = consultation;
  const input = JSON.stringify({ ...request, workspace });

  if (input.length > MAX_REQUEST_CHARACTERS) {
    return { safe: false, reason: `it does not judge more than ${MAX_REQUEST_CHARACTERS} characters.` };
  }

  try {
    const { safe, reason } = await askForJson(
      provider,
      { system, input, schema: opinionSchema, timeLimitMs },
      signal,
    );

    return { safe, reason: reason.replace(/\s+/g, ' ').trim().slice(0, MAX_REASON_CHARACTERS) };
  } catch (error) {
    return { safe: false, reason: messageOf(error) };
  }
}
