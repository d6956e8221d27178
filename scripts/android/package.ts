/** From the sources to a signed package. Each step leaves its files in the folder `work`. */
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { type Jars, SOURCES } from './jars.ts';
import { type Key, PASSWORD_VARIABLE } from './key.ts';
import { QUICK_JVM, run } from './programs.ts';

const LINK_PLACEHOLDER = 'android:host="relay.invalid" android:pathPrefix="/"';

/** Below 26, dx refuses a lambda. From 26 it lets one through, which then fails on the phone. */
const DEX_LEVEL = 24;

export function javaFilesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.java'))
    .map((name) => join(folder, name));
}

function androidManifest(relay?: URL): string {
  const text = readFileSync(join(SOURCES, 'AndroidManifest.xml'), 'utf8');

  if (!relay) {
    return text;
  }

  const path = decodeURIComponent(relay.pathname);

  if (!/^[\w.-]+$/.test(relay.hostname) || !/^[\w.~/+@ -]+$/.test(path)) {
    throw new Error('--relay takes a host name or an IPv4 address, and a path of plain letters and digits.');
  }

  return text.replace(LINK_PLACEHOLDER, `android:host="${relay.hostname}" android:pathPrefix="${path}"`);
}

/** Makes `unsigned.apk`, still without code, and `classes/`. Links to `relay` will open in the app. */
export async function compile(work: string, { platform }: Jars, relay?: URL): Promise<void> {
  const [major = 0, minor = 0, patch = 0] = manifest.version.split(/\D/).map(Number);
  const versionCode = major * 1_000_000 + minor * 1000 + patch;

  writeFileSync(join(work, 'AndroidManifest.xml'), androidManifest(relay));
  mkdirSync(join(work, 'classes'));

  await run('aapt2', ['compile', '--dir', join(SOURCES, 'res'), '-o', 'resources.zip'], { cwd: work });
  await run(
    'aapt2',
    [
      ...['link', 'resources.zip', '-I', platform, '--manifest', 'AndroidManifest.xml'],
      // Debian's aapt2 is older than the <property> element.
      '--warn-manifest-validation',
      ...['--version-code', String(versionCode), '--version-name', manifest.version],
      ...['--java', 'generated', '-o', 'unsigned.apk'],
    ],
    { cwd: work },
  );
  await run(
    'javac',
    [
      ...QUICK_JVM.map((flag) => `-J${flag}`),
      ...['--release', '8', '-encoding', 'UTF-8', '-proc:none', '-classpath', platform, '-d', 'classes'],
      ...javaFilesIn(join(SOURCES, 'src')),
      ...javaFilesIn(join(work, 'generated')),
    ],
    { cwd: work },
  );
}

/** Returns the signed package's path. */
export async function assemble(work: string, { dexer }: Jars, key: Key): Promise<string> {
  await run(
    'java',
    [
      ...[...QUICK_JVM, '-classpath', dexer, 'com.android.dx.command.Main'],
      ...['--dex', `--min-sdk-version=${DEX_LEVEL}`, '--output=classes.dex', 'classes'],
    ],
    { cwd: work },
  );
  await run('aapt', ['add', 'unsigned.apk', 'classes.dex'], { cwd: work });
  await run('zipalign', ['4', 'unsigned.apk', 'aligned.apk'], { cwd: work });
  await run(
    'apksigner',
    [
      ...['sign', '--ks', key.keystore, '--ks-pass', `env:${PASSWORD_VARIABLE}`],
      ...(key.alias ? ['--ks-key-alias', key.alias] : []),
      ...['--out', 'signed.apk', 'aligned.apk'],
    ],
    { cwd: work, env: { [PASSWORD_VARIABLE]: key.password } },
  );

  return join(work, 'signed.apk');
}
