/** One reply from a loaded model. */
import { randomUUID } from 'node:crypto';
import { BananaError } from '../../protocol/errors.ts';
import type { ToolSpec } from '../../protocol/messages.ts';
import { callableTools } from './callable-tools.ts';
import { type RawCall, toChatHistory } from './chat-history.ts';
import type { ModelInput, Outcome, Piece } from './exchange.ts';
import { toGrammarSchema } from './grammar-schema.ts';
import type { ChatWrapper, Functions, Sampling, Schema, Sequence } from './library.ts';
import type { LoadedModel } from './loaded-model.ts';
import { withTaggedCalls } from './tagged-calls.ts';

const MIN_REPLY_TOKENS = 128;

/** For the call syntax and reasoning tags that the library adds to what it counts as generated. */
const MARGIN_TOKENS = 64;

/** A batch cannot be interrupted, and a processor takes seconds over even a small one. */
const BATCH_TOKENS = { cpu: 128, gpu: 512 };

/** Reasoning goes round in circles when it always takes the likeliest token. Other models do best with it. */
const REASONING_SAMPLING: Sampling = { temperature: 0.6, topK: 20, topP: 0.95 };

export interface GenerationJob {
  prompt: ModelInput;
  signal: AbortSignal;
  /** By call id, for the life of the process. */
  rawCalls: Map<string, RawCall>;
  onPiece(piece: Piece): void;
}

function functionsOf(tools: readonly ToolSpec[], convert: (schema: Schema) => Schema): Functions | undefined {
  const entries = tools.map(({ name, description, parameters }) => [
    name,
    { description, params: convert(parameters) },
  ]);

  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The library has one schema for both prompt and grammar, but the model should read the tools' own. */
function withOriginalSchemas(tools: readonly ToolSpec[], wrapper: ChatWrapper): ChatWrapper {
  const availableFunctions = functionsOf(tools, (schema) => schema);
  const documented: ChatWrapper = Object.create(wrapper);

  documented.generateContextState = (rendering): ReturnType<ChatWrapper['generateContextState']> =>
    wrapper.generateContextState({ ...rendering, availableFunctions });

  return documented;
}

function overflow(needed: string, { contextSize }: Sequence): BananaError {
  return new BananaError(
    'context_overflow',
    `The chat needs ${needed} tokens, and the local model's context holds ${contextSize}. Use /clean, start a new chat, or ` +
      'raise providers.local.contextWindow in the settings if memory and the model allow.',
  );
}

/** Evaluates all but the prompt's last batch, and returns how many tokens were kept from before. */
async function prefill(
  sequence: Sequence,
  tokens: number[],
  batch: number,
  signal: AbortSignal,
): Promise<number> {
  // The last token is always evaluated anew, since the reply is sampled from its result.
  await sequence.adaptStateToTokens(tokens.slice(0, -1), false);

  const kept = sequence.nextTokenIndex;

  for (let start = kept; start + batch < tokens.length; start += batch) {
    signal.throwIfAborted();
    await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(start, start + batch));
  }

  return kept;
}

export async function generate(loaded: LoadedModel, job: GenerationJob): Promise<Outcome> {
  const { prompt, signal, rawCalls, onPiece } = job;
  const { library, model, main } = loaded;
  const hasGpu = model.gpuLayers > 0;
  // On a processor, reasoning adds minutes to every step.
  const thinks = prompt.effort ? prompt.effort !== 'low' : hasGpu;
  const chatWrapper = withOriginalSchemas(
    prompt.tools,
    withTaggedCalls(library, loaded.wrapperFor(thinks), prompt.tools),
  );
  const chatHistory = toChatHistory(prompt, rawCalls);
  const tokens = chatWrapper.generateContextState({ chatHistory }).contextText.tokenize(model.tokenizer);

  const isSideRequest = prompt.tools.length === 0 && main.nextTokenIndex > 0;
  const sequence = (isSideRequest && (await loaded.sideFor(tokens.length))) || main;
  const maxTokens = sequence.contextSize - tokens.length - MARGIN_TOKENS;

  if (maxTokens < MIN_REPLY_TOKENS) {
    throw overflow(String(tokens.length + MARGIN_TOKENS + MIN_REPLY_TOKENS), sequence);
  }

  const kept = await prefill(sequence, tokens, BATCH_TOKENS[hasGpu ? 'gpu' : 'cpu'], signal);
  const outputBefore = sequence.tokenMeter.usedOutputTokens;
  const chat = new library.LlamaChat({ contextSequence: sequence, chatWrapper });
  const full = new AbortController();
  const callIds: string[] = [];

  const response = await chat
    .generateResponse(chatHistory, {
      ...(thinks && chatWrapper.settings.segments?.thought ? REASONING_SAMPLING : { temperature: 0 }),
      functions: functionsOf(callableTools(prompt), toGrammarSchema),
      signal: AbortSignal.any([signal, full.signal]),
      maxTokens,
      // Code repeats itself, and an edit must repeat the file exactly.
      repeatPenalty: false,
      contextShift: {
        // The library answers an error here by dropping old messages. Only the signal stops it.
        strategy(): never {
          full.abort(overflow('more', sequence));
          throw full.signal.reason;
        },
      },
      onResponseChunk({ segmentType, text }): void {
        onPiece({ type: segmentType === 'thought' ? 'reasoning' : 'text', text });
      },
      onFunctionCallParamsChunk({ callIndex, functionName, paramsChunk }): void {
        callIds[callIndex] ??= `call_${randomUUID().replaceAll('-', '')}`;
        onPiece({ type: 'arguments', callId: callIds[callIndex], name: functionName, text: paramsChunk });
      },
    })
    .finally(() => chat.dispose());

  full.signal.throwIfAborted();

  for (const [index, id] of callIds.entries()) {
    rawCalls.set(id, { rawCall: response.functionCalls?.[index]?.raw, lead: response.fullResponse });
  }

  return {
    type: 'finished',
    stop: response.metadata.stopReason === 'maxTokens' ? 'length' : 'end',
    usage: {
      input: tokens.length - kept,
      cacheRead: kept,
      cacheWrite: 0,
      output: sequence.tokenMeter.usedOutputTokens - outputBefore,
      reportedCost: 0,
    },
  };
}
