/** What Ollama says of a model, and the context size that follows from it. */
import type { ShowResponse } from 'ollama';
import { BananaError } from '../../protocol/errors.ts';
import { toJson } from '../body.ts';
import type { Connection } from '../provider.ts';
import { count } from '../reply.ts';
import type { Transport } from '../transport.ts';

/** Room for real work. A model's whole window often needs more memory than its machine has. */
const DEFAULT_CONTEXT_TOKENS = 32_768;

export interface ModelProfile {
  thinks: boolean;
  seesImages: boolean;
  /** Unknown to servers too old to list capabilities. */
  takesTools: boolean | undefined;
  /** Runs in Ollama's cloud, with its whole window. */
  isHosted: boolean;
  contextTokens: number | undefined;
}

export function profileOf(connection: Connection, shown: Partial<ShowResponse>): ModelProfile {
  const { capabilities, parameters = '' } = shown;
  const info = Object(shown.model_info);
  const longest = count(info[`${info['general.architecture']}.context_length`]) || undefined;
  const fromModelfile = Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]);
  const wanted = connection.contextWindow || fromModelfile || DEFAULT_CONTEXT_TOKENS;
  const isHosted = connection.vendor.id === 'ollama_cloud' || /[:-]cloud$/.test(connection.model);

  return {
    thinks: capabilities?.includes('thinking') ?? false,
    seesImages: capabilities?.includes('vision') ?? connection.info?.images ?? false,
    takesTools: capabilities?.includes('tools'),
    isHosted,
    contextTokens: isHosted ? longest : Math.min(wanted, longest ?? wanted),
  };
}

/** Undefined when the server will not say. If the model is missing, the chat request reports that. */
export async function fetchProfile(
  transport: Transport,
  connection: Connection,
  signal: AbortSignal,
): Promise<ModelProfile | undefined> {
  const call = { path: 'show', body: Buffer.from(toJson({ model: connection.model })) };

  try {
    return await transport.lookUp(call, signal, (shown: ShowResponse) => profileOf(connection, shown));
  } catch (error) {
    if (error instanceof BananaError && error.code === 'rejected') {
      return undefined;
    }

    throw error;
  }
}
