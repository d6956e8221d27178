import { BananaError } from '../protocol/errors.ts';
import type { AssistantMessage } from '../protocol/messages.ts';
import type { Provider } from '../providers/provider.ts';

/** One question outside the conversation, with no tools. */
export async function askOnce(
  provider: Provider,
  system: string,
  text: string,
  signal: AbortSignal,
): Promise<AssistantMessage> {
  const events = provider(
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
