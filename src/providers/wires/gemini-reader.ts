/** Reads Gemini's stream, in which calls arrive whole and any part may carry a signature. */
import type { FinishReason, GenerateContentResponse, Part } from '@google/genai';
import { BananaError } from '../../protocol/errors.ts';
import type { AssistantMessage } from '../../protocol/messages.ts';
import { count, inclusiveUsage, type Reply } from '../reply.ts';
import { MAX_GARBLED_RETRIES, TransientError } from '../retries.ts';

/** Text has no `opaque`, so an empty reasoning part stands before signed text. */
export interface Signed {
  signature: string;
  signs: 'thought' | 'next text' | 'empty text';
}

function readPart(reply: Reply, { text, thought, functionCall, thoughtSignature: signature }: Part): void {
  if (functionCall) {
    const call = reply.startCall(functionCall.id, functionCall.name);

    reply.addArguments(call, JSON.stringify(functionCall.args ?? {}));

    if (signature) {
      call.opaque = { signature };
    }

    return;
  }

  if (signature) {
    const textKind = text ? 'next text' : 'empty text';

    reply.startReasoning({ signature, signs: thought ? 'thought' : textKind } satisfies Signed);
  }

  if (thought) {
    reply.addReasoning(text);
  } else {
    reply.addText(text);
  }
}

function stopFor(reason: `${FinishReason}`, serverName: string): AssistantMessage['stop'] {
  switch (reason) {
    case 'STOP':
      return 'end';
    case 'MAX_TOKENS':
    case 'CONTINUATION':
      return 'length';
    case 'MALFORMED_FUNCTION_CALL':
    case 'MALFORMED_RESPONSE':
    case 'UNEXPECTED_TOOL_CALL':
    case 'TOO_MANY_TOOL_CALLS':
    case 'OTHER':
      throw new TransientError(`${serverName} gave up on the reply (${reason})`, {
        maxRetries: MAX_GARBLED_RETRIES,
      });
    case 'MISSING_THOUGHT_SIGNATURE':
      throw new BananaError(
        'rejected',
        `${serverName} refused this chat's history (${reason}). Start a new chat, or choose another model.`,
      );
    default:
      return 'refusal';
  }
}

export function readGeminiChunk(reply: Reply, chunk: GenerateContentResponse, serverName: string): void {
  const candidate = chunk.candidates?.[0];
  const usage = chunk.usageMetadata;

  for (const part of candidate?.content?.parts ?? []) {
    readPart(reply, part);
  }

  if (usage?.promptTokenCount) {
    reply.usage = inclusiveUsage({
      prompt: usage.promptTokenCount,
      cacheRead: usage.cachedContentTokenCount,
      cacheWrite: 0,
      output: count(usage.candidatesTokenCount) + count(usage.thoughtsTokenCount),
    });
  }

  if (candidate?.continuationToken) {
    reply.continuation = { token: candidate.continuationToken };
  }

  if (candidate?.finishReason) {
    const reason: `${FinishReason}` = candidate.finishReason;

    reply.stop = stopFor(reason, serverName);
    reply.continuation = reason === 'CONTINUATION' ? reply.continuation : undefined;
  } else if (chunk.promptFeedback?.blockReason) {
    reply.stop = 'refusal';
    reply.continuation = undefined;
  }
}
