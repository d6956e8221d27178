/** Reads a prompt from a pipe or a file. */
import type { Readable } from 'node:stream';
import { BananaError, messageOf } from '../protocol/errors.ts';

const MAX_PROMPT_BYTES = 10_000_000;

/** Reads to the end. With `firstByteMs`, gives up and resolves to undefined if nothing has come by then. */
export async function readPrompt(
  input: Readable,
  name: string,
  firstByteMs?: number,
): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  let silent = false;

  function giveUp(): void {
    silent = true;
    input.destroy();
  }

  const timer = firstByteMs === undefined ? undefined : setTimeout(giveUp, firstByteMs);

  try {
    for await (const chunk of input) {
      clearTimeout(timer);
      chunks.push(chunk);
      size += chunk.length;

      if (size > MAX_PROMPT_BYTES) {
        throw new Error('it is larger than 10 MB; put it in the workspace and name the file instead');
      }
    }
  } catch (error) {
    if (silent) {
      return undefined;
    }

    throw new BananaError('invalid_input', `Cannot read the prompt from ${name}: ${messageOf(error)}.`);
  } finally {
    clearTimeout(timer);
  }

  const text = new TextDecoder().decode(Buffer.concat(chunks));

  if (text.includes('\0')) {
    throw new BananaError('invalid_input', `Cannot read the prompt from ${name}: it is not UTF-8 text.`);
  }

  return text;
}
