/** Google's own format, `streamGenerateContent`. */
import type { Content, GenerateContentResponse, Part, ThinkingConfig, Tool } from '@google/genai';
import type { AssistantMessage, ImagePart, TextPart, ToolMessage } from '../../protocol/messages.ts';
import type { Effort } from '../../protocol/models.ts';
import { BEFORE_GEMINI_3, effortOf, isReasoning } from '../abilities.ts';
import { assembleBody, cachePieces } from '../body.ts';
import { createTurnReader, imagesIn, joinText, type MessageGroup } from '../history.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { withoutRefusedSignatures } from '../refused-signatures.ts';
import { Reply } from '../reply.ts';
import { streamReply } from '../stream.ts';
import { Transport } from '../transport.ts';
import { readGeminiChunk, type Signed } from './gemini-reader.ts';
import { callSignature, signatureOf } from './signatures.ts';

/** Gemini 2.5 takes tokens in place of a level. The highest is the most that Flash allows. */
const THINKING_BUDGETS: Partial<Record<Effort, number>> = { low: 1024, medium: 8192, high: 24_576 };

type ReplyParts = AssistantMessage['content'];
type Thinking = Omit<ThinkingConfig, 'thinkingLevel'> & { thinkingLevel?: string };

function signedBy(part: ReplyParts[number] | undefined): Partial<Signed> {
  return part?.type === 'reasoning' ? Object(part.opaque) : {};
}

function modelParts(parts: ReplyParts, isOlder: boolean): Part[] {
  return parts.flatMap((part, index): Part[] => {
    switch (part.type) {
      case 'reasoning': {
        const { signature, signs } = signedBy(part);

        if (!signature || (signs === 'next text' && parts[index + 1]?.type === 'text')) {
          return [];
        }

        return [
          {
            ...(signs === 'thought' ? { text: part.text, thought: true } : { text: '' }),
            thoughtSignature: signature,
          },
        ];
      }
      case 'text': {
        const { signature, signs } = signedBy(parts[index - 1]);

        return [{ text: part.text, thoughtSignature: signs === 'next text' ? signature : undefined }];
      }
      default:
        return [
          {
            functionCall: {
              id: isOlder ? undefined : part.id,
              name: part.name,
              args: JSON.parse(part.arguments),
            },
            thoughtSignature: isOlder ? signatureOf(part.opaque) : callSignature(part, parts),
          },
        ];
    }
  });
}

function userPart(part: TextPart | ImagePart): Part {
  return part.type === 'text'
    ? { text: part.text }
    : { inlineData: { mimeType: part.mimeType, data: part.base64 } };
}

function resultPart({ callId, name, content, isError }: ToolMessage, isOlder: boolean): Part {
  const response = { [isError ? 'error' : 'output']: joinText(content) };

  return { functionResponse: { id: isOlder ? undefined : callId, name, response } };
}

function toContents(turn: MessageGroup, isOlder: boolean): Content[] {
  if (turn.side === 'assistant') {
    return [{ role: 'model', parts: modelParts(turn.parts, isOlder) }];
  }

  // The results have a turn to themselves, with one part for each call.
  const results = turn.results.map((result) => resultPart(result, isOlder));
  const rest = [...turn.results.flatMap((result) => imagesIn(result.content)), ...turn.parts].map(userPart);

  return [results, rest].filter((parts) => parts.length > 0).map((parts) => ({ role: 'user', parts }));
}

function thinkingOf(connection: Connection, isOlder: boolean): Thinking | undefined {
  const effort = effortOf(connection);

  if (!isReasoning(connection)) {
    return undefined;
  }

  return {
    includeThoughts: true,
    ...(effort &&
      (isOlder ? { thinkingBudget: THINKING_BUDGETS[effort] } : { thinkingLevel: effort.toUpperCase() })),
  };
}

export function createAdapter(connection: Connection): Provider {
  const transport = new Transport(connection);
  const isOlder = BEFORE_GEMINI_3.test(connection.model);
  const generationConfig = { thinkingConfig: thinkingOf(connection, isOlder) };
  const turnsOf = createTurnReader({ connection });
  const pieceOf = cachePieces((turn: MessageGroup) => toContents(turn, isOlder));
  const path = `models/${encodeURIComponent(connection.model.replace(/^models\//, ''))}:streamGenerateContent?alt=sse`;

  const send: Provider = (request, signal): AsyncIterable<ModelEvent> => {
    const { system, tools, messages, json, continuationToken } = request;
    const declared: Tool = {
      functionDeclarations: tools.map(({ name, description, parameters }) => ({
        name,
        description,
        parametersJsonSchema: parameters,
      })),
    };
    const fields = {
      generationConfig: {
        ...generationConfig,
        ...(json && {
          responseMimeType: 'application/json',
          // From version 3, Google warns that a lower temperature makes the model loop.
          temperature: isOlder ? json.temperature : undefined,
          maxOutputTokens: json.maxTokens,
        }),
      },
      ...(tools.length > 0 && { tools: [declared] }),
      ...(system.trim() && { systemInstruction: { parts: [{ text: system }] } }),
      continuationToken,
    };
    const body = assembleBody(fields, turnsOf(messages).map(pieceOf), 'contents');

    const reply = new Reply(connection, request);
    const read = (chunk: GenerateContentResponse): void =>
      readGeminiChunk(reply, chunk, connection.vendor.name);

    return streamReply(transport, { path, body, reply, read }, signal);
  };

  return withoutRefusedSignatures(send, connection.model);
}
