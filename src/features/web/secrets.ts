import { unescape as percentDecode } from 'node:querystring';
import { concealKnown } from '../../agent/secrets/concealment.ts';

/** Throws if a URL or a query holds one of the user's secrets. Case is ignored, as a host name loses it. */
export function refuseKeys(text: string, keys: readonly string[]): void {
  const lowerKeys = keys.map((key) => key.toLowerCase());
  const spellings = [text, percentDecode(text), percentDecode(percentDecode(text))].map((spelling) =>
    spelling.toLowerCase(),
  );

  if (spellings.some((spelling) => concealKnown(spelling, lowerKeys) !== spelling)) {
    throw new Error("Not sent: this holds one of the user's API keys or secrets, which never go to the web.");
  }
}
