/** A model in memory, and the contexts that keep what it has evaluated. */
import { availableParallelism } from 'node:os';
import { pathToFileURL } from 'node:url';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { Launch } from './exchange.ts';
import type { ChatWrapper, Library, Model, Sequence } from './library.ts';

const SIDE_CONTEXT_TOKENS = 4096;
const SIDE_REPLY_TOKENS = 1024;

export interface LoadedModel {
  library: Library;
  model: Model;
  wrapper: ChatWrapper;
  main: Sequence;
  /** For a short request without tools, such as Guard's, which would otherwise displace the chat. */
  sideFor(promptTokens: number): Promise<Sequence | undefined>;
}

async function load({ runtime, weights, maxContextTokens }: Launch): Promise<LoadedModel> {
  const library: Library = await import(pathToFileURL(runtime).href);
  const llama = await library.getLlama({ build: 'never', skipDownload: true, progressLogs: false });
  const model = await llama.loadModel({
    modelPath: weights,
    gpuLayers: { fitContext: { contextSize: maxContextTokens } },
  });
  // The library starts at least four threads, and they spin while they wait for a core.
  const threads = Math.min(llama.cpuMathCores, availableParallelism());
  const createSequence = async (contextSize: { min?: number; max: number }): Promise<Sequence> =>
    (await model.createContext({ contextSize, threads })).getSequence();
  const main = await createSequence({ max: maxContextTokens });
  const sideTokens = Math.min(SIDE_CONTEXT_TOKENS, main.contextSize);
  let side: Promise<Sequence | undefined> | undefined;

  return {
    library,
    model,
    main,
    wrapper: library.resolveChatWrapper(model),

    async sideFor(promptTokens): Promise<Sequence | undefined> {
      if (promptTokens + SIDE_REPLY_TOKENS > sideTokens) {
        return undefined;
      }

      // Without the memory for it, requests share the main context: slower, but the same answers.
      side ??= createSequence({ min: sideTokens, max: sideTokens }).catch(() => undefined);

      return side;
    },
  };
}

export async function loadModel(launch: Launch): Promise<LoadedModel> {
  try {
    return await load(launch);
  } catch (error) {
    const reason = messageOf(error)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim();
    const remedy = /memory|RAM/.test(reason)
      ? 'Close other programs, or choose a smaller model.'
      : 'The file may be damaged, or of a kind that this runtime does not know: fetch it again, or choose another model.';

    throw new BananaError('config', `${launch.weights} could not be loaded (${reason}). ${remedy}`);
  }
}
