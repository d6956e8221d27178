/** The signing key. Android installs an update only if the same key has signed it. */
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './programs.ts';

/** The password reaches the programs in this variable, since a command line can be read by other users. */
export const PASSWORD_VARIABLE = 'BANANA_KEYSTORE_PASSWORD';

const VALID_DAYS = 50 * 365;

export interface Key {
  keystore: string;
  password: string;
  /** Needed only where the keystore has several keys. */
  alias?: string;
}

export function givenKey(keystore: string, alias?: string): Key {
  const password = process.env[PASSWORD_VARIABLE];

  if (!existsSync(keystore)) {
    throw new Error(`There is no keystore at ${keystore}.`);
  }

  if (!password) {
    throw new Error(`Set ${PASSWORD_VARIABLE} to the password of ${keystore}.`);
  }

  return { keystore, password, alias };
}

/** Made on first use, and never replaced. */
export async function keyIn(folder: string): Promise<Key> {
  const keystore = join(folder, 'key.p12');
  const passwordFile = join(folder, 'password');

  if (!existsSync(keystore)) {
    const password = randomBytes(24).toString('hex');

    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(passwordFile, `${password}\n`, { mode: 0o600 });
    await run(
      'keytool',
      [
        ...['-genkeypair', '-keyalg', 'EC', '-groupname', 'secp256r1', '-validity', String(VALID_DAYS)],
        ...['-alias', 'banana', '-dname', 'CN=Banana'],
        ...['-keystore', keystore, '-storetype', 'PKCS12', '-storepass:env', PASSWORD_VARIABLE],
      ],
      { env: { [PASSWORD_VARIABLE]: password } },
    );
    chmodSync(keystore, 0o600);
    console.log(`Made a signing key in ${folder}. Keep it: an update must be signed with the same key.`);
  }

  if (!existsSync(passwordFile)) {
    throw new Error(`${passwordFile} is missing. Restore it, or move ${keystore} away to get a new key.`);
  }

  return { keystore, password: readFileSync(passwordFile, 'utf8').trim() };
}
