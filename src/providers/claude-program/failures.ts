/** Turns what `claude` says went wrong into one line with a cause and a remedy. */
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import { EXECUTABLE_VARIABLE, type Launch } from './launch.ts';
import type { ResultLine } from './lines.ts';

const MAX_QUOTE_LENGTH = 400;
const SECRET_VARIABLE = /KEY|TOKEN|HEADERS|(HTTPS?|ALL)_PROXY/i;
const MIN_SECRET_LENGTH = 8;

const SIGN_IN_FAULTS = [
  'authentication_failed',
  'oauth_org_not_allowed',
  'account_on_hold',
  'verification_required',
];

/** The first that takes a message as it is. An older one interprets it, past our permission rules. */
const OLDEST_SAFE = '2.1.248';

export const UPDATE = 'Update it with `claude update`, or switch provider.';

/** What the lines before a failed result said about it. */
export interface Symptoms {
  kind?: string;
  /** The plan's limit is reached. `resetsAt` is in seconds since the epoch. */
  limit?: { resetsAt?: number };
}

export function quote(text: string, { env }: Launch): string {
  const line = Object.entries(env)
    .flatMap(([name, value = '']) =>
      SECRET_VARIABLE.test(name) && value.length >= MIN_SECRET_LENGTH ? value : [],
    )
    .reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();

  return line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH)}…` : line.replace(/\.$/, '');
}

export function failureOfEnding(
  ending: { error: unknown } | { status: string; stderr: string },
  launch: Launch,
): BananaError {
  if ('error' in ending) {
    const code = systemCodeOf(ending.error);
    const cause =
      code === 'ENOENT' ? 'was not found' : `could not be run (${code ?? messageOf(ending.error)})`;

    return new BananaError(
      'config',
      `The program "${launch.executable}" ${cause}. Install Claude Code and sign in, or set ` +
        `${EXECUTABLE_VARIABLE} to its absolute path.`,
    );
  }

  const reason = [`claude stopped with ${ending.status}`, quote(ending.stderr, launch)]
    .filter(Boolean)
    .join(': ');

  return /unknown option/.test(ending.stderr)
    ? new BananaError('config', `${reason}. ${UPDATE}`)
    : new BananaError('unavailable', `${reason}. Send another message to start it again.`);
}

/** `words` are the program's own, and `status` is the API's. */
export function failureOfApi(
  words: string,
  status: number | null | undefined,
  symptoms: Symptoms,
): BananaError {
  const { kind = '', limit } = symptoms;
  const reason = `claude reported: ${words}`;

  if (SIGN_IN_FAULTS.includes(kind) || status === 401 || status === 403) {
    return new BananaError('auth', `${reason}. Run \`claude auth login\` in a terminal, then try again.`);
  }

  if (kind === 'billing_error' || status === 402) {
    return new BananaError('quota', `${reason}. Check the account's plan and balance, or switch provider.`);
  }

  if ((kind === 'rate_limit' && limit) || /usage limit|hit your .*limit/i.test(words)) {
    const when = limit?.resetsAt ? `at ${new Date(limit.resetsAt * 1000).toLocaleString()}` : 'later';

    return new BananaError(
      'quota',
      `${reason}. Your plan's limit is reached: try again ${when}, or switch provider.`,
    );
  }

  if (status === 413 || /prompt is too long/i.test(words)) {
    return new BananaError(
      'context_overflow',
      `${reason}. The chat is too long: use /clean, or start a new one.`,
    );
  }

  if (kind === 'model_not_found' || kind === 'invalid_request' || status === 400 || status === 404) {
    return new BananaError('rejected', `${reason}. Check the model's name, or choose another model.`);
  }

  return new BananaError('unavailable', `${reason}. Try again later, or choose another model.`);
}

export function failureOfResult(result: ResultLine, symptoms: Symptoms, launch: Launch): BananaError {
  const words = result.result || result.errors?.join('; ') || result.terminal_reason || 'no reply';

  return failureOfApi(quote(words, launch), result.api_error_status, symptoms);
}

/** The program names its version as it connects to our tools, which it does before any request to a model. */
export function requireSafeVersion(version: string | undefined): void {
  if (version !== undefined && version.localeCompare(OLDEST_SAFE, 'en', { numeric: true }) < 0) {
    throw new BananaError(
      'config',
      `claude ${version} may act on a /command or an @file by itself, outside your permission rules. Banana needs ${OLDEST_SAFE} or later. ${UPDATE}`,
    );
  }
}
