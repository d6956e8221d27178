/** Where vendors depart from OpenAI's Chat Completions: what they refuse, and how they send reasoning. */
import type { Dialect } from './script.ts';
import { checkGeminiSignature, signatureFor } from './signatures.ts';
import { demand, pieces } from './wire.ts';

interface Message {
  role: string;
  content?: unknown;
  reasoning_content?: unknown;
  reasoning_details?: { text?: string; signature?: string }[];
  tool_calls?: { id: string; extra_content?: { google?: { thought_signature?: string } } }[];
}

interface Body {
  model: string;
  messages: Message[];
}

interface DialectRules {
  check?(body: Body): void;
  /** The deltas that carry reasoning. */
  reasoning?(text: string, model: string): object[];
  /** A call that arrives whole, without an index. */
  wholeCall?(call: object, index: number, model: string): object;
}

const MISTRAL_FIELDS = [
  'model',
  'messages',
  'stream',
  'tools',
  'max_tokens',
  'reasoning_effort',
  'prompt_cache_key',
];
const MISTRAL_MESSAGE_FIELDS = ['role', 'content', 'tool_calls', 'tool_call_id', 'name', 'prefix'];

function demandOnly(fields: string[], value: object) {
  for (const field of Object.keys(value)) {
    demand(fields.includes(field), `Extra inputs are not permitted: ${field}`);
  }
}

function replies({ messages }: Body) {
  return messages.filter(({ role }) => role === 'assistant');
}

function checkMistral(body: Body) {
  demandOnly(MISTRAL_FIELDS, body);
  demand(body.messages.at(-1)?.role !== 'assistant', 'Expected last role User or Tool');

  for (const [index, message] of body.messages.entries()) {
    demandOnly(MISTRAL_MESSAGE_FIELDS, message);
    demand(
      message.role !== 'user' || body.messages[index - 1]?.role !== 'tool',
      "Unexpected role 'user' after role 'tool'",
    );

    for (const { id } of message.tool_calls ?? []) {
      demand(
        /^[a-z\d]{9}$/i.test(id),
        `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9`,
      );
    }
  }
}

export const DIALECTS: Partial<Record<Dialect, DialectRules>> = {
  mistral: {
    check: checkMistral,
    reasoning: (whole) =>
      pieces(whole).map((text) => ({ content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }] })),
    wholeCall: (call) => call,
  },

  deepseek: {
    check: (body) =>
      demand(
        replies(body).every((message) => typeof message.reasoning_content === 'string'),
        'The reasoning_content in the thinking mode must be passed back to the API',
      ),
  },

  kimi: {
    check(body) {
      demand(
        !('temperature' in body || 'top_p' in body),
        'invalid temperature: only 1 is allowed for this model',
      );
      demand(
        replies(body).every((message) => !message.tool_calls || message.reasoning_content),
        'thinking is enabled but reasoning_content is missing in assistant tool call message',
      );
    },
  },

  openrouter: {
    check(body) {
      for (const { text, signature } of replies(body).flatMap((message) => message.reasoning_details ?? [])) {
        demand(signature === signatureFor(body.model + text), 'Invalid signature in thinking block');
      }
    },
    reasoning(whole, model) {
      const detail = (more: object) => [{ type: 'reasoning.text', index: 0, ...more }];

      return [
        ...pieces(whole).map((text) => ({ reasoning: text, reasoning_details: detail({ text }) })),
        { reasoning_details: detail({ signature: signatureFor(model + whole) }) },
      ];
    },
  },

  'gemini-compat': {
    check(body) {
      for (const message of replies(body)) {
        for (const [index, call] of message.tool_calls?.entries() ?? []) {
          checkGeminiSignature(body.model, call.extra_content?.google?.thought_signature, index === 0);
        }
      }
    },
    reasoning: () => [],
    wholeCall: (call, index, model) => ({
      ...call,
      ...(index === 0 && { extra_content: { google: { thought_signature: signatureFor(model) } } }),
    }),
  },
};
