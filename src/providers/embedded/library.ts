/** The part of node-llama-cpp that we use, at the version that `runtime.ts` pins. */

export type Schema = Record<string, unknown>;
export type Functions = Record<string, { description: string; params: Schema }>;

export interface Segment {
  type: 'segment';
  segmentType: string;
  text: string;
  ended: boolean;
}

export interface FunctionCall {
  type: 'functionCall';
  name: string;
  params: unknown;
  result: string;
  /** The call exactly as the model wrote it. */
  rawCall?: unknown;
  /** Marks the first of the calls that were made together. */
  startsNewChunk: boolean;
}

export type ResponseItem = string | Segment | FunctionCall;

export type HistoryItem =
  { type: 'system' | 'user'; text: string } | { type: 'model'; response: ResponseItem[] };

export interface RenderedTemplate {
  chatHistory: HistoryItem[];
  availableFunctions?: Functions;
}

/** A model family's prompt format. */
export interface ChatWrapper {
  wrapperName: string;
  settings: { functions: { call: { prefix: unknown }; result: unknown }; segments?: { thought?: unknown } };
  generateContextState(rendering: RenderedTemplate): {
    contextText: { tokenize(tokenizer: unknown): number[]; toString(): string };
  };
}

/** The tokens that a context has evaluated. */
export interface Sequence {
  contextSize: number;
  nextTokenIndex: number;
  tokenMeter: { usedOutputTokens: number };
  adaptStateToTokens(tokens: number[], allowShift: false): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
}

export interface Model {
  tokenizer: unknown;
  gpuLayers: number;
  createContext(options: {
    contextSize: { min?: number; max: number };
    threads: number;
  }): Promise<{ getSequence(): Sequence }>;
}

export interface Sampling {
  temperature: number;
  topK?: number;
  topP?: number;
}

interface GenerateOptions extends Sampling {
  functions?: Functions;
  signal: AbortSignal;
  maxTokens: number;
  repeatPenalty: false;
  contextShift: { strategy(): never };
  onResponseChunk(chunk: { type?: 'segment'; segmentType?: string; text: string }): void;
  onFunctionCallParamsChunk(chunk: { callIndex: number; functionName: string; paramsChunk: string }): void;
}

export interface ChatResponse {
  fullResponse: (string | Segment)[];
  functionCalls?: { raw: unknown }[];
  metadata: { stopReason: string };
}

export interface Library {
  getLlama(options: { build: 'never'; skipDownload: true; progressLogs: false }): Promise<{
    cpuMathCores: number;
    loadModel(options: {
      modelPath: string;
      gpuLayers: { fitContext: { contextSize: number } };
    }): Promise<Model>;
  }>;
  ChatWrapper: { defaultSettings: ChatWrapper['settings'] };
  LlamaText: { fromJSON(json: unknown): { toString(): string } };
  resolveChatWrapper(
    model: Model,
    options?: { type?: 'jinjaTemplate'; customWrapperSettings: object },
  ): ChatWrapper;
  LlamaChat: new (options: {
    contextSequence: Sequence;
    chatWrapper: ChatWrapper;
  }) => {
    generateResponse(history: HistoryItem[], options: GenerateOptions): Promise<ChatResponse>;
    dispose(): void;
  };
}
