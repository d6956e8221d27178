/** Settings on their way to a client and back: secrets are masked going out, and restored coming in. */
import { isDeepStrictEqual } from 'node:util';
import { checkedSettings } from '../../config/checked-settings.ts';
import { JsonDocument } from '../../config/json-document.ts';
import { maskSecrets } from '../../config/masking.ts';
import type { Settings } from '../../config/settings.ts';
import { isRecord } from '../../platform/records.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';

const MASK = '****';
const MASK_IN_ADDRESS = /:\/\/\*{4}@|=\*{4}/;
const MAX_NESTING = 32;
const MAX_KILOBYTES = 256;

/** `value`, with each masked part replaced by the part of `real` that it stands for. */
export function unmask(value: unknown, real: unknown, path: string[] = []): unknown {
  const key = path.findLast((step) => !/^\d+$/.test(step)) ?? '';

  if (path.length > MAX_NESTING || key === '__proto__') {
    throw new BananaError(
      'invalid_input',
      `Settings have at most ${MAX_NESTING} levels, and no key "__proto__".`,
    );
  }

  if (Array.isArray(value)) {
    return value.map((item, index) => unmask(item, Object(real)[index], [...path, `${index}`]));
  }

  if (isRecord(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, unmask(item, Object(real)[name], [...path, name])]),
    );
  }

  if (isDeepStrictEqual(value, maskSecrets(real, key))) {
    return real;
  }

  if (typeof value === 'string' && MASK_IN_ADDRESS.test(value)) {
    throw new BananaError(
      'invalid_input',
      `"${path.join('.')}" is a new address with a masked secret. Send the whole address.`,
    );
  }

  return value === MASK ? undefined : value;
}

/** Holds the values to the rules of `config.json`. Every key is kept, and one that is unset is undefined. */
export function checkSettings(values: Record<string, unknown>): Settings {
  const text = JSON.stringify(values);
  const unset = Object.fromEntries(Object.keys(values).map((key) => [key, undefined]));

  if (text.length > MAX_KILOBYTES * 1024) {
    throw new BananaError(
      'too_large',
      `The settings that a client sends may take up to ${MAX_KILOBYTES} KB.`,
    );
  }

  try {
    return { ...unset, ...checkedSettings(new JsonDocument('', text)).settings };
  } catch (error) {
    const problem = messageOf(error).replace(/^:1: | The file was left as it is\.$/g, '');

    throw new BananaError('invalid_input', `Nothing was changed: ${problem}`);
  }
}
