/** A turn played event by event to the conversation's view, with no terminal. */
import { plainText } from '../../../src/frontends/plain-text.ts';
import { ConversationView } from '../../../src/frontends/tui/conversation/conversation.ts';
import { Theme } from '../../../src/frontends/tui/display/theme.ts';
import { Transcript } from '../../../src/frontends/tui/display/transcript.ts';
import type { ChatStatus } from '../../../src/protocol/chat.ts';
import { type ChatState, NO_CHAT, reduceChat } from '../../../src/protocol/chat-state.ts';
import type { TurnEvent } from '../../../src/protocol/events.ts';
import type { CallDisplay } from '../../../src/protocol/messages.ts';

export const starts = (id: string, display: CallDisplay): TurnEvent => ({
  type: 'tool_start',
  call: { type: 'tool_call', id, name: 'tool', arguments: '{}' },
  display,
});

export const ends = (callId: string, text: string, display?: CallDisplay, isError = false): TurnEvent => ({
  type: 'message',
  message: { role: 'tool', callId, name: 'tool', content: [{ type: 'text', text }], isError, display },
});

export const from = (childId: string, label: string, event: TurnEvent): TurnEvent => ({
  type: 'child',
  childId,
  label,
  event,
});

export const DONE: TurnEvent = { type: 'turn_end', result: { outcome: 'done', text: '' } };

export function startTurn(width = 80, env = {}) {
  const lines: string[] = [];
  const transcript = new Transcript({ width, print: (more) => lines.push(...more) }, new Theme(env));
  const conversation = new ConversationView(transcript, () => {});
  let state: ChatState = { ...NO_CHAT, status: { id: 'chat' } as ChatStatus };

  function play(...events: TurnEvent[]) {
    for (const event of events) {
      state = reduceChat(state, { ...event, chatId: 'chat' });
      conversation.handle(event, state, false);
    }
  }

  play({ type: 'turn_start' });

  return {
    conversation,
    lines,
    play,
    printed: () => plainText(lines.join('\n')),
    live: () => plainText(conversation.render(width).join('\n')),
  };
}
