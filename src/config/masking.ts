import { isRecord } from '../platform/records.ts';

const SECRET_KEY = /(key|token|secret|password|authorization)$|(^|\.)headers\./i;
const URL_CREDENTIALS = /(?<=:\/\/)[^/\s]+(?=@)/g;
const URL_SECRET = /([?&][\w.-]*(?:key|token|secret|password|sig|signature)=)[^&#\s"']+/gi;
const MASK = '****';

/** A copy of a JSON value that is safe to show. `key` is the value's dotted path, or the end of it. */
export function maskSecrets(value: unknown, key = ''): unknown {
  if (typeof value === 'string') {
    return value && SECRET_KEY.test(key)
      ? MASK
      : value.replace(URL_CREDENTIALS, MASK).replace(URL_SECRET, `$1${MASK}`);
  }

  if (Array.isArray(value)) {
    return value.map((item) => maskSecrets(item, key));
  }

  if (isRecord(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, maskSecrets(item, `${key}.${name}`)]),
    );
  }

  return value;
}
