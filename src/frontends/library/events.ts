/** Puts the engine's data into the library's smaller, lasting shapes. */
import type { EngineEvent } from '../../protocol/events.ts';
import { type CallDisplay, type Message, textOf, typedTextOf } from '../../protocol/messages.ts';
import type { Chat, ToolCall, TurnEvent } from './api.ts';

export function toolCallOf(id: string, name: string, display: CallDisplay): ToolCall {
  const { title, subject, command, diff, details } = display;

  return { id, name, title, subject, command, diff, details };
}

export function turnEventOf(event: EngineEvent): TurnEvent | undefined {
  switch (event.type) {
    case 'step_start':
      return { type: 'step' };
    case 'text_delta':
      return { type: 'text', text: event.text };
    case 'reasoning_delta':
      return { type: 'reasoning', text: event.text };
    case 'retry':
      return { type: 'retry', reason: event.reason, delayMs: event.delayMs };
    case 'tool_start':
      return { type: 'tool_start', call: toolCallOf(event.call.id, event.call.name, event.display) };
    case 'tool_output':
      return { type: 'tool_output', callId: event.callId, text: event.text };
    case 'message': {
      const { message } = event;

      return message.role === 'tool'
        ? { type: 'tool_end', callId: message.callId, text: textOf(message), isError: message.isError }
        : undefined;
    }
    default:
      return undefined;
  }
}

export function historyOf(messages: readonly Message[]): Chat['history'] {
  return messages.flatMap((message) => {
    if (message.role === 'tool' || (message.role === 'user' && message.note)) {
      return [];
    }

    const text = message.role === 'user' ? typedTextOf(message) : textOf(message);

    return text ? { role: message.role, text } : [];
  });
}
