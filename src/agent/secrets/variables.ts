/** Which variables, of the environment or of a `.env` file, hold a secret. */
import { existsSync } from 'node:fs';
import type { Environment } from '../../protocol/host.ts';
import { isPlaceholder } from './formats.ts';

const SECRET_NAME =
  /(?:^|_)(?:key|pass|pw|pat|auth|salt|dsn|cookie|credentials?|webhook)(?:$|_)|_pwd$|(?:token|secret|apikey|passw(?:or)?d|passphrase)(?:$|_)/i;

/** These name a secret, say where it is, or are meant to be published. */
const HARMLESS_NAME =
  /public|publishable|^git_config_key_|_(?:id|name|file|path|dir|sock|type|mode|method|prefix|header|host|domain|user|username|email|ttl|length|endpoint|issuer|audience)$|(?<!webhook)_ur[il]$/i;

const SWITCH = /^(?:true|false|yes|no|on|off|none|null|\d{1,5})$/i;
const MIN_LENGTH = 4;

function isSecret(name: string, value: string): boolean {
  return (
    SECRET_NAME.test(name) &&
    !HARMLESS_NAME.test(name) &&
    value.length >= MIN_LENGTH &&
    !SWITCH.test(value) &&
    !isPlaceholder(value) &&
    !(value.startsWith('/') && existsSync(value))
  );
}

/** Each as `NAME=value`. */
export function secretVariables(variables: Environment): string[] {
  return Object.entries(variables).flatMap(([name, value = '']) =>
    isSecret(name, value.trim()) ? `${name}=${value.trim()}` : [],
  );
}
