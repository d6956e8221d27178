/** Auto Mode: a small model chooses the model for one turn. */
import * as z from 'zod/mini';
import { messageOf } from '../../protocol/errors.ts';
import { type Message, textOf } from '../../protocol/messages.ts';
import { EFFORTS, type Effort, type Price } from '../../protocol/models.ts';
import type { Provider } from '../../providers/provider.ts';
import { askForJson } from '../../providers/side-request.ts';
import prompt from './routing.md';

const BACKGROUND_MESSAGES = 7;
const BACKGROUND_CHARACTERS = 1500;
const MESSAGE_CHARACTERS = 20_000;
const MAX_REASON_CHARACTERS = 200;
const TIME_LIMIT_MS = 20_000;

const choiceSchema = z.object({
  model: z.string(),
  effort: z.catch(z.enum(EFFORTS), 'high'),
  reason: z.catch(z.string(), ''),
});

export interface RoutingQuestion {
  candidates: { id: string; price?: Price }[];
  fallback: string;
  warmModel: string | undefined;
  /** It ends with the message to route. */
  history: readonly Message[];
}

export interface RoutingDecision {
  model: string;
  effort: Effort;
  reason: string;
  /** What the router was asked and what it said, for `/debug`. */
  diagnostics: string;
}

function describe({ candidates, warmModel, history }: RoutingQuestion): string {
  const spoken = history.filter(
    (past) => past.role !== 'tool' && !('note' in past) && textOf(past).trim() !== '',
  );
  const message = spoken.pop();

  return JSON.stringify({
    candidates: candidates.map(({ id, price }) => ({ id, input: price?.input, output: price?.output })),
    warmCache: warmModel ?? null,
    background: spoken
      .slice(-BACKGROUND_MESSAGES)
      .map((past) => ({ role: past.role, text: textOf(past).slice(0, BACKGROUND_CHARACTERS) })),
    message: message && textOf(message).slice(0, MESSAGE_CHARACTERS),
  });
}

/** Never rejects: whatever goes wrong selects the fallback. */
export async function route(
  router: Provider,
  question: RoutingQuestion,
  signal: AbortSignal,
): Promise<RoutingDecision> {
  const ids = question.candidates.map(({ id }) => id);
  const startedAt = Date.now();
  const diagnose = (outcome: string): string =>
    `Router: candidates ${ids.join(', ')}; warm cache: ${question.warmModel ?? 'none'}; ${Date.now() - startedAt} ms; ${outcome}`;
  const fallBack = (reason: string, outcome: string): RoutingDecision => ({
    model: question.fallback,
    effort: 'high',
    reason,
    diagnostics: diagnose(outcome),
  });

  try {
    const choice = await askForJson(
      router,
      { system: prompt, input: describe(question), schema: choiceSchema, timeLimitMs: TIME_LIMIT_MS },
      signal,
    );
    const answered = `answered ${JSON.stringify(choice)}`;

    return ids.includes(choice.model)
      ? { ...choice, reason: choice.reason.slice(0, MAX_REASON_CHARACTERS), diagnostics: diagnose(answered) }
      : fallBack('the fallback, as the router named no candidate', answered);
  } catch (error) {
    return fallBack('the fallback, as the router failed', `failed: ${messageOf(error)}`);
  }
}
