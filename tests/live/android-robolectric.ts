/** Runs the JUnit tests of phone/android/test on Android's own classes. */

import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fetchWithMaven, type Jars, SOURCES } from '../../scripts/android/jars.ts';
import { compile, javaFilesIn } from '../../scripts/android/package.ts';
import { QUICK_JVM } from '../../scripts/android/programs.ts';
import { writeFiles } from '../support/machine.ts';
import { cached, run, Unobtainable } from './supplies.ts';

const TESTS = join(SOURCES, 'test');

export function installRobolectric() {
  const version = createHash('sha256')
    .update(readFileSync(join(SOURCES, 'pom.xml')))
    .digest('hex');

  return cached(`robolectric-${version.slice(0, 8)}`, async (folder) => {
    await fetchWithMaven(folder, [
      'dependency:copy',
      '-Ptests',
      '-DexcludeArtifactIds=android-all,dalvik-dx',
    ]).catch((error) => {
      throw new Unobtainable(`Robolectric could not be fetched. ${error.message}`);
    });

    // An Android library keeps its classes in a jar inside itself.
    for (const library of readdirSync(folder).filter((name) => name.endsWith('.aar'))) {
      await run('jar', ['xf', library, 'classes.jar'], { cwd: folder });
      renameSync(join(folder, 'classes.jar'), join(folder, `${library}.jar`));
    }
  });
}

/** Returns JUnit's report, whether or not the tests pass. */
export async function runJavaTests(work: string, jars: Jars, robolectric: string) {
  const libraries = readdirSync(robolectric)
    .filter((name) => name.endsWith('.jar') && !name.startsWith('android-all'))
    .map((name) => join(robolectric, name));
  const classpath = ['classes', ...libraries, jars.platform].join(delimiter);
  const sources = javaFilesIn(TESTS);

  await compile(work, jars);
  mkdirSync(join(work, 'temporary'));
  writeFiles(work, {
    'classes/com/android/tools/test_config.properties':
      'android_merged_manifest=AndroidManifest.xml\nandroid_resource_apk=unsigned.apk\n',
  });
  await run(
    'javac',
    [
      ...QUICK_JVM.map((flag) => `-J${flag}`),
      ...['-encoding', 'UTF-8', '-proc:none', '-classpath', classpath, '-d', 'classes', ...sources],
    ],
    { cwd: work },
  );

  const { stdout, stderr } = await run(
    'java',
    [
      ...[...QUICK_JVM, '-classpath', classpath, `-Djava.io.tmpdir=${join(work, 'temporary')}`],
      ...['-Drobolectric.offline=true', `-Drobolectric.dependency.dir=${robolectric}`],
      ...['-Drobolectric.graphicsMode=LEGACY', '-Drobolectric.sqliteMode=LEGACY'],
      '-Drobolectric.conscryptMode=OFF',
      'org.junit.runner.JUnitCore',
      ...sources
        .filter((path) => path.endsWith('Test.java'))
        .map((path) => `app.banana.phone.${basename(path, '.java')}`),
    ],
    { cwd: work, maxBuffer: 64 * 2 ** 20 },
  ).catch((error) => error);

  return `${stdout}${stderr}`.replace(/^\s+at (?!app\.banana).*\n/gm, '');
}
