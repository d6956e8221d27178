/** The history as `llm.chat` messages. A client may forward only `role` and `content`, so those carry everything. */
import { argumentsOf, type Message } from '../../protocol/messages.ts';

interface TextMessage {
  role: 'user' | 'assistant';
  content: string;
}

function partAsText(part: Message['content'][number]): string {
  switch (part.type) {
    case 'text':
      return part.text;
    case 'image':
      return '[An image, which cannot be sent to this model.]';
    case 'reasoning':
      return '';
    case 'tool_call':
      return `<tool_call>{"name": ${JSON.stringify(part.name)}, "arguments": ${
        argumentsOf(part) ? part.arguments.trim() || '{}' : JSON.stringify(part.arguments)
      }}</tool_call>`;
  }
}

function messageAsText(message: Message): string {
  const text = message.content.map(partAsText).filter(Boolean).join('\n');

  if (message.role !== 'tool') {
    return text;
  }

  // A result must not be able to end its tag and go on in the user's voice.
  const body = text.replace(/<(?=\/tool_response)/gi, '&lt;');
  const failed = message.isError ? ' failed="true"' : '';

  return `<tool_response name=${JSON.stringify(message.name)}${failed}>\n${body}\n</tool_response>`;
}

/** Results go as the user's, since most servers refuse a `tool` message with no call id. The sides alternate. */
export function transcriptOf(messages: readonly Message[]): TextMessage[] {
  const transcript: TextMessage[] = [];

  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = messageAsText(message);
    const last = transcript.at(-1);

    if (last?.role === role) {
      last.content += `\n\n${content}`;
    } else if (content !== '') {
      transcript.push({ role, content });
    }
  }

  return transcript;
}
