import { readFileSync, statSync } from 'node:fs';
import { isMissing } from '../platform/paths.ts';
import { BananaError, messageOf, systemCodeOf } from '../protocol/errors.ts';
import type { JsonDocument } from './json-document.ts';

const MAX_FILE_BYTES = 1024 * 1024;

/** Read anyway, a rule or a path in the file would match nothing, and a save would spoil it. */
export class EncodingError extends BananaError {
  constructor(path: string) {
    super('config', `Cannot read ${path}: it is not UTF-8; save the file as UTF-8. It was left as it is.`);
  }
}

/** The text of a settings file, or undefined when there is none. */
export function readSettingsText(path: string): string | undefined {
  try {
    const stats = statSync(path);

    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) {
      throw new Error('it is not a regular file of at most 1 MB');
    }

    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    if (isMissing(error)) {
      return undefined;
    }

    if (systemCodeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
      throw new EncodingError(path);
    }

    throw new BananaError('config', `Cannot read ${path}: ${messageOf(error)}.`);
  }
}

/** The parser loads only when there is a file to parse. */
export async function readJsonFile(path: string): Promise<JsonDocument | undefined> {
  const text = readSettingsText(path);

  if (text === undefined) {
    return undefined;
  }

  const { JsonDocument } = await import('./json-document.ts');

  return new JsonDocument(path, text);
}
