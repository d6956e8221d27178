import { realpath } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { ReadBuffer } from '../../protocol/client/options.ts';
import type { Editor } from './questions.ts';

const TIME_LIMIT_MS = 5000;

/** Undefined for an editor that does not share its buffers. `sessionId` is known only once the session is open. */
export function bufferReader(
  { connection, capabilities }: Editor,
  cwd: string,
  sessionId: () => string,
): ReadBuffer | undefined {
  if (!capabilities.fs?.readTextFile) {
    return undefined;
  }

  return async (realPath, turn): Promise<string | undefined> => {
    const signal = AbortSignal.any([turn, AbortSignal.timeout(TIME_LIMIT_MS)]);

    try {
      // The editor knows the project by the path that it opened, which may lead through a link.
      const inside = relative(await realpath(cwd), realPath);
      const path = inside.startsWith('../') ? realPath : join(cwd, inside);

      signal.throwIfAborted();

      return await new Promise((resolve, reject) => {
        signal.addEventListener('abort', reject);
        connection
          .request('fs/read_text_file', { sessionId: sessionId(), path })
          .then(({ content }) => resolve(typeof content === 'string' ? content : undefined), reject);
      });
    } catch {
      // It has no such buffer, or does not answer.
      return undefined;
    }
  };
}
