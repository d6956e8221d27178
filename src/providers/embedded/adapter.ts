/** Provider `local`: a GGUF model that llama.cpp runs on this machine. */
import { BananaError } from '../../protocol/errors.ts';
import type { ToolCallPart } from '../../protocol/messages.ts';
import { effortOf } from '../abilities.ts';
import { createTurnReader } from '../history.ts';
import { withoutLeaks } from '../leaks/filter.ts';
import type { Connection, ModelEvent, Provider, ProviderHost } from '../provider.ts';
import { Reply } from '../reply.ts';
import type { Launch, Outcome, Piece, Task } from './exchange.ts';
import { ModelProcess } from './model-process.ts';
import { sourceOf } from './model-source.ts';
import { hasRuntime, runtimeEntryOf } from './runtime.ts';
import { findWeights } from './supplies.ts';

/** Room for real work. A model's whole window would take memory that other programs need. */
export const DEFAULT_CONTEXT_TOKENS = 32_768;

type TaskRunner = (task: Task, signal: AbortSignal) => AsyncGenerator<Piece | Outcome>;

const runners = new WeakMap<AbortSignal, Map<string, TaskRunner>>();

async function launchOf({ model, contextWindow }: Connection, around: ProviderHost): Promise<Launch> {
  const weights = await findWeights(sourceOf(model, around.home), around);

  if (!weights || !hasRuntime(around)) {
    throw new BananaError(
      'not_installed',
      `${weights ? 'The llama.cpp runtime' : model} has not been fetched yet. Start Banana with --provider local --model "${model}" to fetch it.`,
    );
  }

  return {
    runtime: runtimeEntryOf(around),
    weights,
    maxContextTokens: contextWindow || DEFAULT_CONTEXT_TOKENS,
  };
}

/** Starts the model's process at the first task, and again after a crash. */
function createRunner(connection: Connection, around: ProviderHost): TaskRunner {
  let running: ModelProcess | undefined;

  return async function* (task, given): AsyncGenerator<Piece | Outcome> {
    const signal = AbortSignal.any([given, around.lifetime]);
    const [launch, { WORKER_URL }] = await Promise.all([launchOf(connection, around), import('./worker.ts')]);

    signal.throwIfAborted();

    if (!running || running.hasEnded) {
      running = new ModelProcess(WORKER_URL, launch, around);
    }

    yield* running.perform(task, signal);
  };
}

function surroundingsOf({ providerHost }: Connection): ProviderHost {
  if (!providerHost) {
    throw new BananaError('internal', 'A local model needs a data directory.');
  }

  return providerHost;
}

/** Adapters of one lifetime share a model's process, whatever their effort, so that it is loaded only once. */
function sharedRunner(connection: Connection): TaskRunner {
  const around = surroundingsOf(connection);
  const byModel = runners.get(around.lifetime) ?? new Map<string, TaskRunner>();
  const runTask = byModel.get(connection.model) ?? createRunner(connection, around);

  runners.set(around.lifetime, byModel.set(connection.model, runTask));

  return runTask;
}

export function createAdapter(connection: Connection): Provider {
  const runTask = sharedRunner(connection);
  const effort = effortOf(connection);
  const turnsOf = createTurnReader({ connection, seesImages: false });

  return withoutLeaks(async function* (request, signal): AsyncGenerator<ModelEvent> {
    const prompt = { system: request.system, tools: request.tools, turns: turnsOf(request.messages), effort };
    const reply = new Reply(connection, request);
    let call: ToolCallPart | undefined;

    // A reply that is stopped early is free too.
    reply.usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, reportedCost: 0 };

    for await (const report of runTask({ type: 'generate', prompt }, signal)) {
      if (report.type === 'text') {
        reply.addText(report.text);
      } else if (report.type === 'reasoning') {
        reply.addReasoning(report.text);
      } else if (report.type === 'arguments') {
        call = call?.id === report.callId ? call : reply.startCall(report.callId, report.name);
        // The grammar ends arguments with blank lines. Inside strings it escapes line breaks.
        reply.addArguments(call, report.text.replaceAll('\n', ''));
      } else if (report.type === 'finished') {
        reply.stop = report.stop;
        reply.usage = report.usage;
      }

      yield* reply.takeEvents();
    }

    const finish = reply.finishEvent();

    if (finish) {
      yield finish;
    }
  });
}

/** The context that the model gets with the memory that is free now. Loads the model, and lets it go again. */
export async function contextWindowOf(connection: Connection): Promise<number | undefined> {
  const around = surroundingsOf(connection);
  const done = new AbortController();
  const lifetime = AbortSignal.any([around.lifetime, done.signal]);
  let contextTokens: number | undefined;

  try {
    for await (const report of createRunner(connection, { ...around, lifetime })(
      { type: 'measure' },
      lifetime,
    )) {
      contextTokens = report.type === 'measured' ? report.contextTokens : undefined;
    }
  } finally {
    done.abort();
  }

  return contextTokens;
}
