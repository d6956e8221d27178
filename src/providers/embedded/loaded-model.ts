/** A model in memory, and the contexts that keep what it has evaluated. */
import { availableParallelism } from 'node:os';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { oneLine } from '../../platform/one-line.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { Launch } from './exchange.ts';
import type { ChatWrapper, Library, Model, Sequence } from './library.ts';

/** Each of the library's own formats has its own switch. */
const WITHOUT_THINKING = {
  qwen: { thoughts: 'discourage' },
  gemma4: { reasoning: false },
  seed: { thinkingBudget: 0 },
  harmony: { reasoningEffort: 'low' },
};

const SIDE_CONTEXT_TOKENS = 4096;
const SIDE_REPLY_TOKENS = 1024;

/** A template is switched only once it is known to match none of those formats, since the switch affects the match. */
function withoutThinking(library: Library, model: Model): ChatWrapper {
  const wrapper = library.resolveChatWrapper(model, { customWrapperSettings: WITHOUT_THINKING });

  return wrapper.wrapperName === 'JinjaTemplate'
    ? library.resolveChatWrapper(model, {
        type: 'jinjaTemplate',
        customWrapperSettings: { jinjaTemplate: { reasoning: false } },
      })
    : wrapper;
}

export interface LoadedModel {
  library: Library;
  model: Model;
  /** The model's prompt format, with its reasoning switched on or off where it has a switch. */
  wrapperFor(thinks: boolean): ChatWrapper;
  main: Sequence;
  /** For a short request without tools, such as Guard's, which would otherwise displace the chat. */
  sideFor(promptTokens: number): Promise<Sequence | undefined>;
}

interface Runtime {
  library: Library;
  llama: Awaited<ReturnType<Library['getLlama']>>;
}

async function startRuntime(entry: string): Promise<Runtime> {
  try {
    const library: Library = await import(pathToFileURL(entry).href);

    return {
      library,
      llama: await library.getLlama({ build: 'never', skipDownload: true, progressLogs: false }),
    };
  } catch (error) {
    throw new BananaError(
      'not_installed',
      `The llama.cpp runtime did not start (${oneLine(messageOf(error))}). Delete ${dirname(entry)} to have it installed again.`,
    );
  }
}

async function load(
  { library, llama }: Runtime,
  { weights, maxContextTokens }: Launch,
): Promise<LoadedModel> {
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
  const wrappers = new Map<boolean, ChatWrapper>();
  let side: Promise<Sequence | undefined> | undefined;

  return {
    library,
    model,
    main,

    wrapperFor(thinks): ChatWrapper {
      const wrapper =
        wrappers.get(thinks) ??
        (thinks ? library.resolveChatWrapper(model) : withoutThinking(library, model));

      wrappers.set(thinks, wrapper);

      return wrapper;
    },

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
  const runtime = await startRuntime(launch.runtime);

  try {
    return await load(runtime, launch);
  } catch (error) {
    const reason = oneLine(messageOf(error));
    const remedy = /memory|RAM/.test(reason)
      ? 'Close other programs, or choose a smaller model.'
      : 'The file may be damaged, or of a kind that this runtime does not know: fetch it again, or choose another model.';

    throw new BananaError('start_failed', `${launch.weights} could not be loaded (${reason}). ${remedy}`);
  }
}
