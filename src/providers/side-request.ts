/** A question to a model outside the conversation, with no tools. */
import type * as z from 'zod/mini';
import { BananaError, messageOf } from '../protocol/errors.ts';
import { type AssistantMessage, textOf } from '../protocol/messages.ts';
import { withContinuations } from './continuations.ts';
import type { Provider } from './provider.ts';

interface JsonQuestion<Answer> {
  system: string;
  input: string;
  schema: z.ZodMiniType<Answer>;
  timeLimitMs: number;
}

export async function askOnce(
  provider: Provider,
  system: string,
  text: string,
  signal: AbortSignal,
): Promise<AssistantMessage> {
  const events = withContinuations(provider)(
    { system, tools: [], messages: [{ role: 'user', content: [{ type: 'text', text }] }] },
    signal,
  );

  for await (const event of events) {
    if (event.type === 'finish') {
      return event.message;
    }
  }

  throw new BananaError('internal', 'The provider stopped without finishing its reply.');
}

/** The whole reply must be the object, bare or fenced, so that one quoted from the input is never taken for it. */
export async function askForJson<Answer>(
  provider: Provider,
  { system, input, schema, timeLimitMs }: JsonQuestion<Answer>,
  signal: AbortSignal,
): Promise<Answer> {
  const deadline = AbortSignal.timeout(timeLimitMs);
  let reply = '';

  try {
    reply = textOf(await askOnce(provider, system, input, AbortSignal.any([signal, deadline])));
  } catch (error) {
    const cause = deadline.aborted ? `no answer came within ${timeLimitMs / 1000} s.` : messageOf(error);

    throw new Error(`the model could not be asked: ${cause}`);
  }

  try {
    return schema.parse(JSON.parse(reply.trim().replace(/^```(json)?|```$/gi, '')));
  } catch {
    throw new Error('the model gave no clear answer.');
  }
}
