/** Keeps the user's model keys out of tool results, and so out of the log, the events and every request. */

/** A shorter key is a placeholder such as `lm-studio`, and hiding it would garble ordinary text. */
const MIN_KEY_LENGTH = 16;

export const HIDDEN_KEY = '[an API key, hidden by Banana]';

export function concealKeys(text: string, keys: readonly string[]): string {
  return keys.reduce(
    (rest, key) => (key.length < MIN_KEY_LENGTH ? rest : rest.replaceAll(key, HIDDEN_KEY)),
    text,
  );
}

/** The first text in `text` that Banana shows in place of a secret. */
export function standInWithin(text: string): string | undefined {
  return text.includes(HIDDEN_KEY) ? HIDDEN_KEY : undefined;
}
