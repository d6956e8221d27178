/** Builds and signs the Android package. See docs/android.md. */
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Command } from 'commander';
import { messageOf } from '../../src/protocol/errors.ts';
import { jarsIn } from './jars.ts';
import { givenKey, keyIn, PASSWORD_VARIABLE } from './key.ts';
import { assemble, compile } from './package.ts';
import { requirePrograms } from './programs.ts';

interface Options {
  out: string;
  relay?: string;
  keystore?: string;
  alias?: string;
}

const CACHE = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'banana-android');
const KEY_FOLDER = resolve(
  process.env.XDG_CONFIG_HOME || join(homedir(), '.config'),
  'banana-code',
  'android',
);

/** npm runs a script in the project's root, wherever it was typed. */
function asTyped(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path);
}

function relayOf(typed: string): URL {
  if (!URL.canParse(typed) || new URL(typed).protocol !== 'https:') {
    throw new Error("--relay takes the relay's https:// address.");
  }

  return new URL(typed);
}

async function build(options: Options): Promise<void> {
  if (options.alias && !options.keystore) {
    throw new Error('--alias names a key in the keystore that --keystore gives.');
  }

  const relay = options.relay === undefined ? undefined : relayOf(options.relay);
  const given =
    options.keystore === undefined ? undefined : givenKey(asTyped(options.keystore), options.alias);

  requirePrograms();

  const jars = await jarsIn(CACHE);
  const out = asTyped(options.out);
  const work = mkdtempSync(join(tmpdir(), 'banana-android-'));

  try {
    await compile(work, jars, relay);

    const signed = await assemble(work, jars, given ?? (await keyIn(KEY_FOLDER)));

    mkdirSync(dirname(out), { recursive: true });
    copyFileSync(signed, out);
    console.log(`Built ${out}`);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

await new Command('npm run android --')
  .description('Builds and signs the Android package.')
  .option('--out <file>', 'where to write it', 'banana.apk')
  .option('--relay <url>', 'let links to this relay open in the app')
  .option('--keystore <file>', `sign with your own key, whose password is in ${PASSWORD_VARIABLE}`)
  .option('--alias <name>', 'which key of that keystore')
  .action(build)
  .parseAsync()
  .catch((error) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  });
