/** A question to a model outside the conversation, with no tools, whose answer is data. */
import type * as z from 'zod/mini';
import { messageOf } from '../protocol/errors.ts';
import { textOf } from '../protocol/messages.ts';
import type { Provider } from './provider.ts';

interface JsonQuestion<Answer> {
  system: string;
  input: string;
  schema: z.ZodMiniType<Answer>;
  timeLimitMs: number;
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
    const events = provider(
      { system, tools: [], messages: [{ role: 'user', content: [{ type: 'text', text: input }] }] },
      AbortSignal.any([signal, deadline]),
    );

    for await (const event of events) {
      reply = event.type === 'finish' ? textOf(event.message) : reply;
    }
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
