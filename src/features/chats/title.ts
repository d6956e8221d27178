/** Has a model name a chat. */

import { firstPromptOf, startOf } from '../../agent/saved-chats/wording.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { textOf } from '../../protocol/messages.ts';
import system from './title.md';

const TIME_LIMIT_MS = 30_000;
const PROMPT_CHARACTERS = 1000;
const REPLY_CHARACTERS = 300;
/** A reply longer than this is an answer to the prompt, not a title. */
const MAX_WORDS = 8;
const MAX_CHARACTERS = 70;

function titleIn(reply: string): string | undefined {
  const [line = ''] = reply.trim().split('\n', 1);
  const title = startOf(line, 2 * MAX_CHARACTERS)
    .replace(/^[\s#*]*title\**:/i, '')
    .replace(/^[\s#*"'`“‘]+|[\s*"'`”’.。]+$/g, '');
  const fits = title.length <= MAX_CHARACTERS && title.split(' ').length <= MAX_WORDS;

  return fits && /\p{L}/u.test(title) && !title.endsWith(':') ? title : undefined;
}

/** Leaves the chat untitled when the model gives no title at the first attempt. */
export async function giveTitle(
  session: Pick<ChatContext, 'chat' | 'models' | 'announce'>,
  signal: AbortSignal,
): Promise<void> {
  const { chat, models } = session;
  const messages = chat.readTranscript();
  const reply = messages.find((message) => message.role === 'assistant' && textOf(message).trim());
  const text = JSON.stringify({
    user: startOf(firstPromptOf(messages), PROMPT_CHARACTERS),
    agent: reply && startOf(textOf(reply), REPLY_CHARACTERS),
  });
  const deadline = AbortSignal.timeout(TIME_LIMIT_MS);

  // With no tools, the embedded model and the `claude` program answer apart from their conversation.
  const events = models.small('title')(
    { system: system.trim(), tools: [], messages: [{ role: 'user', content: [{ type: 'text', text }] }] },
    AbortSignal.any([signal, deadline]),
  );

  for await (const event of events) {
    deadline.throwIfAborted();

    const title = event.type === 'finish' && titleIn(textOf(event.message));

    // The user may have named it meanwhile.
    if (title && chat.title === undefined) {
      chat.append({ type: 'title', title });
      session.announce();
    }

    // Under a rate limit, the next request that gets through should be the user's.
    if (event.type === 'retry' || event.type === 'finish') {
      return;
    }
  }
}
