/** During a chat on a terminal, what would be written to stderr goes to a file, where it cannot tear the screen. */

import type { EngineOptions } from '../engine/configuration/options.ts';
import { productVariable } from '../platform/environment.ts';
import type { Client } from '../protocol/client/client.ts';
import type { RunLogFile } from './run-log-file.ts';

/** Returns the way to end it, which resolves once all is written. */
export function keepRunLog(client: Client, options: EngineOptions): () => Promise<void> {
  if (productVariable(options.host.env, 'SIDECAR_STDERR')?.toLowerCase() === 'inherit') {
    return async () => {};
  }

  const { stderr } = process;
  const { write } = stderr;
  const startedAt = new Date();
  let file: Promise<RunLogFile> | undefined;

  function add(text: string | Uint8Array): void {
    file ??= import('./run-log-file.ts').then(({ openRunLog }) => openRunLog(options, startedAt));

    void file.then((opened) => opened.add(text));
  }

  const unsubscribe = client.subscribe((event) => {
    if (event.type === 'notice' && event.level === 'warning') {
      add(`warning: ${event.text}\n`);
    }
  });

  stderr.write = (text: string | Uint8Array, ...rest: unknown[]): boolean => {
    const done = rest.at(-1);

    add(text);

    if (typeof done === 'function') {
      process.nextTick(done);
    }

    return true;
  };

  return async (): Promise<void> => {
    unsubscribe();
    stderr.write = write;
    (await file)?.close();
  };
}
