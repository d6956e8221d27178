import type { ChatRequest, ChatResponse, Message, ToolCall } from 'ollama';
import type { SeenMessage } from './script.ts';
import { checkPairing, demand, type Frame, pieces, type ScriptedWire } from './wire.ts';

/** The server knows call ids; its JavaScript client's types do not. */
type WireMessage = Omit<Message, 'tool_calls'> & {
  tool_calls?: (ToolCall & { id?: string })[];
  tool_call_id?: string;
};
type Body = Omit<ChatRequest, 'messages'> & { messages: WireMessage[] };

function see(message: WireMessage): SeenMessage[] {
  const text = message.content ?? '';
  const calls = message.tool_calls?.map((call) => ({
    id: call.id ?? '',
    name: call.function.name,
    args: call.function.arguments,
  }));

  switch (message.role) {
    case 'user':
      return [{ role: 'user', text }];
    case 'assistant':
      return [{ role: 'assistant', text, ...(calls && { calls }) }];
    case 'tool':
      return [{ role: 'tool', text, callId: message.tool_call_id ?? '' }];
    default:
      return [];
  }
}

export const ollama: ScriptedWire<Body> = {
  contentType: 'application/x-ndjson',
  errorBody: ({ message }) => ({ error: message }),
  errorFrame: ({ message }) => `${JSON.stringify({ error: message })}\n`,

  view: (body) => ({
    system: body.messages.flatMap((message) => (message.role === 'system' ? message.content : [])).join(''),
    toolNames: body.tools?.map((tool) => tool.function.name ?? '') ?? [],
    messages: body.messages.flatMap(see),
  }),

  check(body, { capabilities }) {
    demand(!body.think || capabilities.includes('thinking'), `"${body.model}" does not support thinking`);
    demand(!body.tools?.length || capabilities.includes('tools'), `${body.model} does not support tools`);

    for (const message of body.messages) {
      demand(typeof (message.content ?? '') === 'string', 'cannot unmarshal content of type string');
      demand(!message.images || capabilities.includes('vision'), `${body.model} does not support images`);

      for (const call of message.tool_calls ?? []) {
        demand(
          typeof call.function.arguments === 'object',
          'cannot unmarshal string into tool call arguments',
        );
      }
    }

    // Stricter than Ollama itself, so that a broken history fails a test on every wire.
    checkPairing(body.messages.flatMap(see));
  },

  frames(reply, body) {
    const line = (phase: Frame['phase'], part: Partial<WireMessage>, end?: Partial<ChatResponse>): Frame => {
      const message: WireMessage = { role: 'assistant', content: '', ...part };
      const event: Partial<ChatResponse> = {
        model: body.model,
        created_at: new Date(),
        message,
        done: false,
        ...end,
      };

      return { phase, data: `${JSON.stringify(event)}\n` };
    };
    const { input, cacheRead, cacheWrite, output } = reply.usage;

    return [
      ...pieces(reply.reasoning).map((thinking) => line('lead', { thinking })),
      ...pieces(reply.text).map((content) => line('text', { content })),
      ...reply.calls.flatMap(({ id, name, arguments: text }): Frame[] => {
        const call = { id, function: { name, arguments: JSON.parse(text || '{}') } };
        const { data } = line('arguments', { tool_calls: [call] });

        // A call arrives whole, in one line, so it is the line that comes in pieces.
        return pieces(data).map((piece) => ({ phase: 'arguments', data: piece }));
      }),
      line(
        'finish',
        {},
        {
          done: true,
          done_reason: reply.stop === 'length' ? 'length' : 'stop',
          prompt_eval_count: input + cacheRead + cacheWrite,
          eval_count: output,
        },
      ),
    ];
  },
};
