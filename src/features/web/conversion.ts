/** Converts a page in a thread of its own, since a hostile one can take any time and memory. */
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { withTimeLimit } from '../../platform/http.ts';
import { messageOf, systemCodeOf } from '../../protocol/errors.ts';

const MAX_SECONDS = 30;
const MAX_HEAP_MEGABYTES = 1024;

const START = `
const { parentPort, workerData: { path, html, url } } = require('node:worker_threads');

require(path).convert(html, url).then((markdown) => parentPort.postMessage(markdown));
`;

export function convertInThread(html: string, url: URL, outer: AbortSignal): Promise<string> {
  return withTimeLimit('Turning this page into Markdown', MAX_SECONDS, outer, async (signal) => {
    // Only a module that is imported lazily becomes a chunk with its own exports.
    const { CONVERSION_WORKER_URL } = await import('./conversion-worker.ts');
    const worker = new Worker(START, {
      eval: true,
      workerData: { path: fileURLToPath(CONVERSION_WORKER_URL), html, url: url.href },
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MEGABYTES },
      // What a library prints would otherwise land in the middle of the screen.
      stdout: true,
      stderr: true,
    });

    try {
      const [markdown] = await once(worker, 'message', { signal });

      return markdown;
    } catch (error) {
      const isExhausted = error instanceof RangeError || systemCodeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY';
      const cause = isExhausted ? 'it is too large or too deeply nested' : messageOf(error);

      throw new Error(`This page could not be read: ${cause}. Look for a plain-text version.`);
    } finally {
      void worker.on('error', () => {}).terminate();
    }
  });
}
