/** Gets the embedded model ready: the runtime installed and the weights downloaded. */
import { existsSync } from 'node:fs';
import { totalmem } from 'node:os';
import { resolve } from 'node:path';
import { BananaError } from '../../protocol/errors.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import { fetchSupplies } from '../../providers/embedded/supplies.ts';
import { recommendModel } from '../../providers/embedded/vendor.ts';
import type { Configuration } from '../configuration/configuration.ts';
import type { Server } from './connection.ts';

export function recommendedLocalModel(): ReturnType<typeof recommendModel> {
  return recommendModel(Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY));
}

/** A chat is resumed from anywhere, so a path to a file is made absolute. `owner/repo/file.gguf` is a hub's. */
function anchored(model: string, cwd: string): string {
  const path = resolve(cwd, model);
  const isFile =
    /\.gguf$/i.test(model) &&
    !/^(~|hf:|https:)/.test(model) &&
    (model.split('/').length < 3 || model.startsWith('.') || existsSync(path));

  return isFile ? path : model;
}

export async function prepareLocalModel(
  { options }: Configuration,
  { providerHost }: Server,
  wanted: string | undefined,
  { emit, signal }: { emit(event: TurnEvent): void; signal: AbortSignal },
): Promise<string> {
  const model = anchored(wanted ?? recommendedLocalModel().model, options.host.cwd);

  try {
    await fetchSupplies(model, providerHost, {
      signal,
      onProgress: (progress) => emit({ type: 'progress', progress }),
    });
  } catch (error) {
    throw signal.aborted
      ? new BananaError('stopped', 'The download was stopped. It resumes next time.')
      : error;
  } finally {
    emit({ type: 'progress', progress: null });
  }

  return model;
}
