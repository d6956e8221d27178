import type { Content, Part, Tool } from '@google/genai';
import type { ScriptedFailure, SeenMessage } from './script.ts';
import { checkGeminiSignature, signatureFor } from './signatures.ts';
import { checkPairing, demand, type Frame, pieces, type ScriptedWire } from './wire.ts';

/** The model is in the path. The server copies it here. */
interface Body {
  model: string;
  contents: Content[];
  systemInstruction?: Content;
  tools?: Tool[];
}

const FIELDS = [
  'model',
  'contents',
  'systemInstruction',
  'tools',
  'toolConfig',
  'generationConfig',
  'continuationToken',
];

const STATUS_NAMES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
};

function wordsOf(parts: Part[] = []): string[] {
  return parts.flatMap((part) => (part.text === undefined || part.thought ? [] : part.text));
}

/** Older models have no call ids, and pair by position. */
function see({ role, parts = [] }: Content): SeenMessage[] {
  if (role === 'model') {
    const calls = parts
      .flatMap((part) => part.functionCall ?? [])
      .map(({ id, name = '', args }, index) => ({ id: id ?? `${name}-${index}`, name, args }));

    return [{ role: 'assistant', text: wordsOf(parts).join(''), ...(calls.length > 0 && { calls }) }];
  }

  return [
    ...parts
      .flatMap((part) => part.functionResponse ?? [])
      .map(
        ({ id, name, response }, index): SeenMessage => ({
          role: 'tool',
          text: String(response?.output ?? response?.error),
          callId: id ?? `${name}-${index}`,
        }),
      ),
    ...wordsOf(parts).map((text): SeenMessage => ({ role: 'user', text })),
  ];
}

function checkContent({ role, parts = [] }: Content, index: number, { contents, model }: Body) {
  const calls = parts.filter((part) => part.functionCall);
  const answers = contents[index + 1]?.parts?.filter((part) => part.functionResponse) ?? [];

  demand(role === 'user' || role === 'model', 'Please use a valid role: user, model');
  demand(parts.length > 0, 'contents.parts must not be empty');
  demand(
    calls.length === answers.length,
    'the number of function response parts must equal the number of function call parts',
  );
  demand(
    calls.length === 0 || contents[index - 1]?.role === 'user',
    'a function call turn must come immediately after a user turn or a function response turn',
  );

  for (const part of parts) {
    demand(part.text !== '' || part.thoughtSignature, 'a text part must not be empty');
    demand(part.inlineData?.mimeType !== 'image/gif', 'Unsupported MIME type: image/gif');
    checkGeminiSignature(model, part.thoughtSignature, part === calls[0]);
  }
}

function errorBody({ status, message, type }: ScriptedFailure) {
  return { error: { code: status, message, status: type ?? STATUS_NAMES[status] ?? 'UNAVAILABLE' } };
}

export const gemini: ScriptedWire<Body> = {
  contentType: 'text/event-stream',
  listName: 'contents',
  errorBody,
  errorFrame: (failure) => `data: ${JSON.stringify(errorBody(failure))}\r\n\r\n`,

  view: (body) => ({
    system: wordsOf(body.systemInstruction?.parts).join(''),
    toolNames:
      body.tools?.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name = '' }) => name) ?? [],
    messages: body.contents.flatMap(see),
  }),

  check(body) {
    for (const field of Object.keys(body)) {
      demand(FIELDS.includes(field), `Invalid JSON payload received. Unknown name "${field}"`);
    }

    for (const [index, content] of body.contents.entries()) {
      checkContent(content, index, body);
    }

    checkPairing(body.contents.flatMap(see));
  },

  frames(reply, body) {
    const chunk = (
      phase: Frame['phase'],
      part: Part,
      finishReason?: string,
      usageMetadata?: object,
    ): Frame => {
      const continuationToken =
        finishReason === 'CONTINUATION' ? btoa(`after ${reply.text.length}`) : undefined;
      const candidates = [
        { index: 0, content: { role: 'model', parts: [part] }, finishReason, continuationToken },
      ];

      return {
        phase,
        data: `data: ${JSON.stringify({ candidates, usageMetadata, modelVersion: body.model })}\r\n\r\n`,
      };
    };
    const thoughtSignature = signatureFor(body.model);
    const { input, cacheRead, cacheWrite, output } = reply.usage;
    const thoughtsTokenCount = reply.reasoning ? Math.floor(output / 2) : 0;

    return [
      ...pieces(reply.reasoning).map((text) => chunk('lead', { text, thought: true })),
      ...pieces(reply.text).map((text) => chunk('text', { text })),
      ...reply.calls.flatMap(({ id, name, arguments: text }, index): Frame[] => {
        const functionCall = { id, name, args: JSON.parse(text || '{}') };
        const { data } = chunk('arguments', { functionCall, ...(index === 0 && { thoughtSignature }) });

        // A call arrives whole, in one event, so it is the event that comes in pieces.
        return pieces(data).map((piece) => ({ phase: 'arguments', data: piece }));
      }),
      chunk(
        'finish',
        { text: '', ...(reply.calls.length === 0 && reply.stop !== 'paused' && { thoughtSignature }) },
        reply.stop ? { length: 'MAX_TOKENS', refusal: 'SAFETY', paused: 'CONTINUATION' }[reply.stop] : 'STOP',
        {
          promptTokenCount: input + cacheRead + cacheWrite,
          cachedContentTokenCount: cacheRead,
          candidatesTokenCount: output - thoughtsTokenCount,
          thoughtsTokenCount,
        },
      ),
    ];
  },
};
