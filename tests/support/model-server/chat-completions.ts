import type {
  ChatCompletionCreateParamsStreaming as Body,
  ChatCompletionChunk,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import { DIALECTS } from './dialects.ts';
import type { SeenMessage } from './script.ts';
import {
  checkPairing,
  demand,
  type Frame,
  type FullReply,
  openAiError,
  parseArguments,
  pieces,
  type ScriptedWire,
} from './wire.ts';

const MAX_ID_LENGTH = 40;

function textsOf({ content }: ChatCompletionMessageParam): string[] {
  return Array.isArray(content)
    ? content.flatMap((part) => (part.type === 'text' ? part.text : []))
    : [content ?? ''];
}

function see(message: ChatCompletionMessageParam): SeenMessage[] {
  const text = textsOf(message).join('');

  switch (message.role) {
    case 'user':
      return textsOf(message).map((part) => ({ role: 'user', text: part }));
    case 'tool':
      return [{ role: 'tool', text, callId: message.tool_call_id }];
    case 'assistant': {
      const calls = message.tool_calls
        ?.filter((call) => call.type === 'function')
        .map((call) => ({
          id: call.id,
          name: call.function.name,
          args: parseArguments(call.function.arguments),
        }));

      return [{ role: 'assistant', text, ...(calls && { calls }) }];
    }
    default:
      return [];
  }
}

function checkMessage(message: ChatCompletionMessageParam, index: number) {
  demand(message.role !== 'system' || index === 0, 'a system message must be at the beginning');

  if (message.role === 'tool' && Array.isArray(message.content)) {
    demand(
      message.content.every((part) => part.type === 'text'),
      'images are only allowed in user messages',
    );
  }

  if (message.role === 'assistant') {
    demand(message.content || message.tool_calls, 'an assistant message needs content or tool_calls');
    demand(message.tool_calls?.length !== 0, 'tool_calls must not be an empty array');
  }
}

export const chatCompletions: ScriptedWire<Body> = {
  contentType: 'text/event-stream',
  errorBody: openAiError,
  errorFrame: (failure) => `data: ${JSON.stringify(openAiError(failure))}\n\n`,

  view: (body) => ({
    system: body.messages.flatMap((message) => (message.role === 'system' ? textsOf(message) : [])).join(''),
    toolNames: body.tools?.flatMap((tool) => (tool.type === 'function' ? tool.function.name : [])) ?? [],
    messages: body.messages.flatMap(see),
  }),

  check(body, { dialect }) {
    const messages = body.messages.flatMap(see);

    DIALECTS[dialect]?.check?.(body);
    demand(body.tools?.length !== 0, 'tools must not be an empty array');
    body.messages.forEach(checkMessage);
    checkPairing(messages);

    for (const call of messages.flatMap((message) => message.calls ?? [])) {
      demand(
        call.id && (dialect === 'kimi' || call.id.length <= MAX_ID_LENGTH),
        `a call id must have 1 to 40 characters: ${call.id}`,
      );
      demand(call.name, 'a call needs a function name');
      // llama.cpp and vLLM parse earlier calls to fill in the chat template.
      demand(call.args !== undefined, `the arguments of ${call.id} are not valid JSON`);
    }
  },

  frames(reply, body, { dialect }) {
    const rules = DIALECTS[dialect];
    const thinking =
      rules?.reasoning ?? ((text) => pieces(text).map((piece) => ({ reasoning_content: piece })));
    const chunk = (phase: Frame['phase'], fields: Pick<ChatCompletionChunk, 'choices' | 'usage'>): Frame => {
      const event: ChatCompletionChunk = {
        id: 'chatcmpl-scripted',
        object: 'chat.completion.chunk',
        created: 0,
        model: body.model,
        ...fields,
      };

      return { phase, data: `data: ${JSON.stringify(event)}\n\n` };
    };
    const send = (phase: Frame['phase'], delta: object) =>
      chunk(phase, { choices: [{ index: 0, delta, finish_reason: null }] });

    function callFrames({ id, name, arguments: text }: FullReply['calls'][number], index: number) {
      const call = { id, type: 'function', function: { name, arguments: text } };

      if (rules?.wholeCall) {
        return [send('arguments', { tool_calls: [rules.wholeCall(call, index, body.model)] })];
      }

      return [
        send('call', { tool_calls: [{ ...call, index, function: { name, arguments: '' } }] }),
        ...pieces(text).map((piece) =>
          send('arguments', { tool_calls: [{ index, function: { arguments: piece } }] }),
        ),
      ];
    }

    const natural = reply.calls.length > 0 ? 'tool_calls' : 'stop';
    const reasons = { refusal: 'content_filter', length: 'length', paused: 'length' } as const;
    const reason = reply.stop ? reasons[reply.stop] : natural;
    const { input, cacheRead, cacheWrite, output } = reply.usage;
    const prompt = input + cacheRead + cacheWrite;
    const usage = {
      prompt_tokens: prompt,
      completion_tokens: output,
      total_tokens: prompt + output,
      ...(reply.usage.reportedCost !== undefined && { cost: reply.usage.reportedCost }),
      prompt_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
    };

    return [
      send('lead', { role: 'assistant', content: '' }),
      ...(reply.reasoning ? thinking(reply.reasoning, body.model) : []).map((delta) => send('lead', delta)),
      ...pieces(reply.text).map((content) => send('text', { content })),
      ...reply.calls.flatMap(callFrames),
      chunk('finish', {
        choices: [{ index: 0, delta: {}, finish_reason: reply.noFinishReason ? null : reason }],
      }),
      ...(body.stream_options?.include_usage || dialect === 'mistral'
        ? [chunk('finish', { choices: [], usage })]
        : []),
      { phase: 'finish', data: 'data: [DONE]\n\n' },
    ];
  },
};
