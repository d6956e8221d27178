import { unescape as percentDecode } from 'node:querystring';
import { concealKeys, HIDDEN_KEY } from '../../agent/concealment.ts';

/** Throws if a URL or a query holds one of the user's keys. Case is ignored, as a host name loses it. */
export function refuseKeys(text: string, keys: readonly string[]): void {
  const lowerKeys = keys.map((key) => key.toLowerCase());
  const spellings = [text, percentDecode(text), percentDecode(percentDecode(text))];

  if (spellings.some((spelling) => concealKeys(spelling.toLowerCase(), lowerKeys).includes(HIDDEN_KEY))) {
    throw new Error("Not sent: this holds one of the user's API keys, which never go to the web.");
  }
}
