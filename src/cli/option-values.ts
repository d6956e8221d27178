/** Reads the values of flags: durations, booleans, counts and dollars. */
import { InvalidArgumentError, Option } from 'commander';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Below the 24.8 days that a timer can hold. */
const MAX_DURATION_MS = 500 * 3_600_000;

function parseDuration(text: string): number {
  if (!/^(0|(\d+(\.\d+)?(ms|s|m|h))+)$/.test(text)) {
    throw new InvalidArgumentError('Give a duration like 90s, 10m or 1h30m.');
  }

  const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
  const total = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);

  if (total > MAX_DURATION_MS) {
    throw new InvalidArgumentError('The longest duration is 500h.');
  }

  return total;
}

function parseBoolean(text: string): boolean {
  if (!/^(true|t|1|false|f|0)$/i.test(text)) {
    throw new InvalidArgumentError('Give true or false.');
  }

  return /^[t1]/i.test(text);
}

export function parseCount(text: string): number {
  if (!/^-?\d+$/.test(text)) {
    throw new InvalidArgumentError('Give a whole number.');
  }

  return Number(text);
}

export function parseDollars(text: string): number {
  if (!/^\$?(\d+\.?\d*|\.\d+)$/.test(text)) {
    throw new InvalidArgumentError('Give an amount in dollars, like 2 or 0.50.');
  }

  return Number(text.replace('$', ''));
}

export function duration(flag: string, description: string, initial: string): Option {
  return new Option(`${flag} <duration>`, description)
    .argParser(parseDuration)
    .default(parseDuration(initial), initial);
}

/** Takes `--flag` and `--flag=false`. */
export function boolean(flag: string, description = ''): Option {
  const option = new Option(`${flag} [boolean]`, description).preset('true').argParser(parseBoolean);

  // `--no-patch-nudge` is a flag of its own, not the negation of another.
  option.negate = false;

  return option;
}
