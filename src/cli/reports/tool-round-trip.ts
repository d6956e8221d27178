/** Has a model call a tool and use its result, which is the least that an agent needs of it. */
import { randomInt } from 'node:crypto';
import type { ActiveModel } from '../../engine/models/endpoint.ts';
import { type AssistantMessage, callsOf, type Message, textOf } from '../../protocol/messages.ts';
import { dollars } from '../../protocol/spending.ts';
import { billOf } from '../../providers/prices.ts';

const TOOL = {
  name: 'get_number',
  description: 'Returns the secret number of a colour.',
  parameters: { type: 'object', properties: { colour: { type: 'string' } }, required: ['colour'] },
};

const REQUEST = 'Call get_number for the colour "yellow", then tell me the number.';

const REMEDY =
  "Choose a model that was trained for tools. On your own server, switch tool calls on: llama.cpp's --jinja, or vLLM's --enable-auto-tool-choice and --tool-call-parser.";

/** Resolves to what happened, in words, or rejects with the cause and its remedy. */
export async function tryToolRoundTrip(
  { provider, origin, price }: ActiveModel,
  signal: AbortSignal,
): Promise<string> {
  const messages: Message[] = [{ role: 'user', content: [{ type: 'text', text: REQUEST }] }];
  const secret = String(randomInt(1000, 10_000));
  const costs: (number | null)[] = [];

  async function reply(): Promise<AssistantMessage> {
    for await (const event of provider(
      { system: 'Use your tools.', tools: [TOOL], messages: [...messages] },
      signal,
    )) {
      if (event.type === 'finish') {
        costs.push(event.usage ? billOf(price, event.usage).cost : null);
        messages.push(event.message);

        return event.message;
      }
    }

    throw new Error('The provider stopped without finishing its reply.');
  }

  const calls = callsOf(await reply());

  if (!calls.some(({ name }) => name === TOOL.name)) {
    throw new Error(`${origin.model} answered without calling the tool. ${REMEDY}`);
  }

  for (const { id, name } of calls) {
    messages.push({
      role: 'tool',
      callId: id,
      name,
      content: [{ type: 'text', text: secret }],
      isError: false,
    });
  }

  if (
    !textOf(await reply())
      .replace(/[,\s]/g, '')
      .includes(secret)
  ) {
    throw new Error(
      `${origin.model} called the tool, but did not use its result. Choose a stronger model, or check the server's chat template.`,
    );
  }

  const cost = costs.includes(null)
    ? ''
    : ` That cost ${dollars(costs.reduce((sum: number, part) => sum + (part ?? 0), 0))}.`;

  return `${origin.model} called a tool and used its result.${cost}`;
}
