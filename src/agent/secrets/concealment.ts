/** Hides secrets in text on its way to a provider, a log or a phone. */
import { escape as percentEncode } from 'node:querystring';
import { hideFormats } from './formats.ts';

export const HIDDEN_KEY = '[an API key, hidden by Banana]';

const HIDDEN_SECRET = '[a secret, hidden by Banana]';
const STAND_IN = /\[(?:an API key|a secret|the value of [\w.-]{1,200}), hidden by Banana\]/;

/** A shorter key is a placeholder such as `lm-studio`, and hiding it would garble ordinary text. */
const MIN_KEY_LENGTH = 16;
const MIN_PASSWORD_LENGTH = 7;
/** The start or end of a secret that was cut. It is longer than any prefix that a vendor's keys share. */
const PIECE_LENGTH = 20;
const VARIABLE = /^([A-Za-z_][\w.-]*)=([^=].*)$/s;

/** A value such as `postgres` is also a word of the project's code. */
function isDistinctive(value: string): boolean {
  return (
    value.length >= MIN_KEY_LENGTH ||
    (value.length >= MIN_PASSWORD_LENGTH &&
      /[a-z]/i.test(value) &&
      /[^a-z_ .-]/.test(value.slice(1)) &&
      !/^[A-Z_]+$/.test(value))
  );
}

function hidePieces(text: string, value: string, standIn: string): string {
  let rest = text;

  for (const cut of [
    (length: number): string => value.slice(0, length),
    (length: number): string => value.slice(-length),
  ]) {
    while (rest.includes(cut(PIECE_LENGTH)) && !standIn.includes(cut(PIECE_LENGTH))) {
      let length = PIECE_LENGTH;

      while (length < value.length && rest.includes(cut(length + 1))) {
        length += 1;
      }

      rest = rest.replaceAll(cut(length), standIn);
    }
  }

  return rest;
}

function hideValue(text: string, value: string, standIn: string): string {
  const spellings = new Set([value, JSON.stringify(value).slice(1, -1), percentEncode(value)]);
  const rest = [...spellings].reduce((left, spelling) => left.replaceAll(spelling, standIn), text);
  const isToken = value.length > PIECE_LENGTH && /^(?=.*\d)[\w+/=-]+$/.test(value);

  return isToken ? hidePieces(rest, value, standIn) : rest;
}

function hideKey(text: string, key: string): string {
  const [, name, value] = VARIABLE.exec(key) ?? [];

  if (name === undefined || value === undefined) {
    return key.length < MIN_KEY_LENGTH ? text : hideValue(text, key, HIDDEN_KEY);
  }

  const standIn = `[the value of ${name}, hidden by Banana]`;

  if (isDistinctive(value)) {
    return hideValue(text, value, standIn);
  }

  return text.includes(value)
    ? ['=', '="', "='", ': ', ": '", '": "', "': '"].reduce(
        (rest, joint) => rest.replaceAll(name + joint + value, name + joint + standIn),
        text,
      )
    : text;
}

/** Whether one of `keys` is a secret variable, and so no model's key. */
export function isVariable(key: string): boolean {
  return VARIABLE.test(key);
}

/** `keys` holds the keys to the user's models, and secret variables as `NAME=value`. */
export function concealKnown(text: string, keys: readonly string[]): string {
  const lengthOf = (key: string): number => (VARIABLE.exec(key)?.[2] ?? key).length;

  // The longest goes first, since one secret may hold another.
  return keys.toSorted((first, second) => lengthOf(second) - lengthOf(first)).reduce(hideKey, text);
}

/** Hides the known secrets, and whatever else has the form of one. */
export function concealKeys(text: string, keys: readonly string[]): string {
  return hideFormats(concealKnown(text, keys), HIDDEN_SECRET);
}

/** The first text in `text` that Banana shows in place of a secret. */
export function standInWithin(text: string): string | undefined {
  return STAND_IN.exec(text)?.[0];
}
