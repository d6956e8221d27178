/** Asks a model with no tools whether a command is routine. Anything but a clear yes counts as no. */
import * as z from 'zod/mini';
import { messageOf } from '../protocol/errors.ts';
import { textOf, type Usage } from '../protocol/messages.ts';
import type { Provider } from '../providers/provider.ts';
import system from './guard.md';

const TIME_LIMIT_MS = 30_000;
const MAX_REQUEST_CHARACTERS = 20_000;
const MAX_REASON_CHARACTERS = 300;

const opinionSchema = z.object({ safe: z.boolean(), reason: z.string() });

export type GuardOpinion = z.infer<typeof opinionSchema>;

export interface GuardRequest {
  command: string;
  typedInput?: string;
  directory?: string;
  findings?: string;
}

interface Consultation {
  provider: Provider;
  workspace: string;
  signal: AbortSignal;
  onUsage(usage: Usage): void;
  timeLimitMs?: number;
}

/** The whole reply must be the object, so that one quoted from the command is never taken for the answer. */
function opinionIn(reply: string): GuardOpinion {
  try {
    const { safe, reason } = opinionSchema.parse(JSON.parse(reply.trim().replace(/^```(json)?|```$/gi, '')));

    return { safe, reason: reason.replace(/\s+/g, ' ').trim().slice(0, MAX_REASON_CHARACTERS) };
  } catch {
    return { safe: false, reason: 'the model gave no clear answer.' };
  }
}

export async function consultGuard(request: GuardRequest, consultation: Consultation): Promise<GuardOpinion> {
  const { provider, workspace, signal, onUsage, timeLimitMs = TIME_LIMIT_MS } = consultation;
  const text = JSON.stringify({ ...request, workspace });
  const deadline = AbortSignal.timeout(timeLimitMs);
  let reply = '';

  if (text.length > MAX_REQUEST_CHARACTERS) {
    return { safe: false, reason: `it does not judge more than ${MAX_REQUEST_CHARACTERS} characters.` };
  }

  try {
    const events = provider(
      { system, tools: [], messages: [{ role: 'user', content: [{ type: 'text', text }] }] },
      AbortSignal.any([signal, deadline]),
    );

    for await (const event of events) {
      if (event.type === 'finish') {
        reply = textOf(event.message);

        if (event.usage) {
          onUsage(event.usage);
        }
      }
    }
  } catch (error) {
    const cause = deadline.aborted ? `no answer came within ${timeLimitMs / 1000} s.` : messageOf(error);

    return { safe: false, reason: `the model could not be asked: ${cause}` };
  }

  return opinionIn(reply);
}
