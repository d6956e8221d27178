/** The platform's classes and the dexer, fetched once into a cache outside the project. */
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from './programs.ts';

export const SOURCES = fileURLToPath(new URL('../../phone/android', import.meta.url));

const PLATFORM = 'android-all-14-robolectric-10818077.jar';
const DEXER = 'dalvik-dx-16.0.1.jar';
const CHECKSUMS = {
  [PLATFORM]: '6be2218c6a53fe3c57bc22ebdc723edcb7270a8a6f187545708aa5c0ed813977',
  [DEXER]: '1e4b645628e3bdb097b5331d669e177ef235a551582a8c646dbe36865e541907',
};

export interface Jars {
  platform: string;
  dexer: string;
}

/** Copies what phone/android/pom.xml names into `folder`. */
export function fetchWithMaven(folder: string, args: string[] = []): Promise<void> {
  return run('mvn', [
    '-B',
    '-q',
    '-f',
    join(SOURCES, 'pom.xml'),
    `-DoutputDirectory=${folder}`,
    'dependency:copy-dependencies',
    ...args,
  ]);
}

export async function jarsIn(cache: string): Promise<Jars> {
  if (!Object.keys(CHECKSUMS).every((name) => existsSync(join(cache, name)))) {
    console.log(`Fetching Android's classes and a dexer (140 MB) into ${cache}`);
    await fetchWithMaven(cache);
  }

  for (const [name, expected] of Object.entries(CHECKSUMS)) {
    const path = join(cache, name);

    if (createHash('sha256').update(readFileSync(path)).digest('hex') !== expected) {
      rmSync(path);

      throw new Error(
        `${path} had the wrong checksum, and is deleted. Build again. If that fails too, delete Maven's own copy.`,
      );
    }
  }

  return { platform: join(cache, PLATFORM), dexer: join(cache, DEXER) };
}
