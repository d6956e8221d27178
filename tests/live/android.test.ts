/** The Android package, built by its script with the real tools. Nothing here runs on a device. */
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, type TestContext, test } from 'vitest';
import { jarsIn, SOURCES } from '../../scripts/android/jars.ts';
import { keyIn } from '../../scripts/android/key.ts';
import { compile } from '../../scripts/android/package.ts';
import { requirePrograms } from '../../scripts/android/programs.ts';
import { temporaryDirectory } from '../support/machine.ts';
import { installRobolectric, runJavaTests } from './android-robolectric.ts';
import { CACHE, run, Unobtainable } from './supplies.ts';

const SCRIPT = fileURLToPath(new URL('../../scripts/android/main.ts', import.meta.url));
const JAVA_TYPES: Record<string, string> = { string: 'java.lang.String', boolean: 'boolean' };

async function supplied<T>({ skip }: TestContext, supply: () => Promise<T>) {
  return supply().catch((error) => {
    if (!(error instanceof Unobtainable) || process.env.BANANA_REQUIRE_LIVE === '1') {
      throw error;
    }

    return skip(error.message);
  });
}

async function installTools() {
  try {
    requirePrograms();

    return await jarsIn(join(CACHE, 'banana-android'));
  } catch (error) {
    throw new Unobtainable(String(error));
  }
}

/** Runs the script with `home` as the home, and as the folder where it was typed. */
function build(home: string, args: string[], env: Record<string, string> = {}) {
  return run(process.execPath, ['--import', 'tsx', SCRIPT, ...args], {
    env: { PATH: process.env.PATH, HOME: home, INIT_CWD: home, XDG_CACHE_HOME: CACHE, ...env },
  });
}

async function output(program: string, ...args: string[]) {
  return (await run(program, args)).stdout;
}

test('the script builds a signed package for Android 10 and later, with a key that it makes and keeps', async (context) => {
  await supplied(context, installTools);

  const home = temporaryDirectory();
  const apk = join(home, 'banana.apk');
  const keyFolder = join(home, '.config', 'banana-code', 'android');

  expect((await build(home, [])).stdout).toContain(`Built ${apk}`);
  expect(await output('apksigner', 'verify', '-v', '--print-certs', apk)).toMatch(/v3\): true.*CN=Banana/s);
  await run('zipalign', ['-c', '4', apk]);

  const badging = await output('aapt', 'dump', 'badging', apk);

  expect(badging).toMatch(/name='app\.banana\.phone'.*sdkVersion:'29'\ntargetSdkVersion:'35'/s);
  expect(badging).toContain("launchable-activity: name='app.banana.phone.MainActivity'");
  expect(badging).toMatch(/locales: .*'ko'/);
  expect(badging).not.toContain('debuggable');
  expect(badging.match(/(?<=uses-permission: name=')[^']+/g)).toEqual(
    [
      'ACCESS_NETWORK_STATE',
      'FOREGROUND_SERVICE',
      'FOREGROUND_SERVICE_SPECIAL_USE',
      'INTERNET',
      'POST_NOTIFICATIONS',
      'RECEIVE_BOOT_COMPLETED',
      'REQUEST_IGNORE_BATTERY_OPTIMIZATIONS',
      'WAKE_LOCK',
    ].map((name) => `android.permission.${name}`),
  );
  expect(await output('aapt', 'dump', 'xmltree', apk, 'AndroidManifest.xml')).toMatch(
    /foregroundServiceType.*0x40000000\n\s+E: property/,
  );

  // Android 11 and later refuse a package whose resource table is compressed.
  expect(await output('aapt', 'list', '-v', apk)).toMatch(/Stored .* resources\.arsc\n.* classes\.dex/);

  const key = readFileSync(join(keyFolder, 'key.p12'));

  await keyIn(keyFolder);
  expect(readFileSync(join(keyFolder, 'key.p12'))).toEqual(key);

  for (const name of ['key.p12', 'password']) {
    expect(statSync(join(keyFolder, name)).mode & 0o777).toBe(0o600);
  }
});

test("the user's own key signs a package that opens the links of their relay", async (context) => {
  await supplied(context, installTools);

  const home = temporaryDirectory();
  const apk = join(home, 'new folder', 'mine.apk');

  await run('keytool', [
    ...['-genkeypair', '-keyalg', 'RSA', '-alias', 'mine', '-dname', 'CN=Mine'],
    ...['-keystore', join(home, 'my key.p12'), '-storepass', 'two words'],
  ]);
  await build(
    home,
    ['--keystore', 'my key.p12', '--alias', 'mine', '--relay', 'https://relay.test/banana/', '--out', apk],
    { BANANA_KEYSTORE_PASSWORD: 'two words' },
  );

  expect(await output('apksigner', 'verify', '--print-certs', apk)).toContain('CN=Mine');
  expect(await output('aapt', 'dump', 'xmltree', apk, 'AndroidManifest.xml')).toMatch(
    /host.*"relay\.test".*\n.*pathPrefix.*"\/banana\/"/,
  );
  expect(existsSync(join(home, '.config'))).toBe(false);
});

test('bad options, missing programs and an altered jar each stop the build with their cause', async (context) => {
  await supplied(context, installTools);

  const home = temporaryDirectory();
  const cache = join(home, 'banana-android');

  mkdirSync(cache);
  writeFileSync(join(cache, 'android-all-14-robolectric-10818077.jar'), 'altered');
  writeFileSync(join(cache, 'dalvik-dx-16.0.1.jar'), 'altered');
  writeFileSync(join(home, 'key.p12'), '');

  await expect(build(home, ['--relay', 'http://relay.test'])).rejects.toThrow("relay's https:// address");
  await expect(build(home, ['--keystore', 'key.p12'])).rejects.toThrow('Set BANANA_KEYSTORE_PASSWORD');
  await expect(build(home, [], { PATH: home })).rejects.toThrow('apt-get install aapt apksigner');
  await expect(build(home, [], { XDG_CACHE_HOME: home })).rejects.toThrow('wrong checksum');
  expect(existsSync(join(home, 'banana.apk'))).toBe(false);
});

test('the compiled bridge has the names and parameters of phone/native.ts', async (context) => {
  const jars = await supplied(context, installTools);
  const work = temporaryDirectory();
  const contract = readFileSync(join(SOURCES, '..', 'native.ts'), 'utf8');
  const methodsOf = (name: string) => [
    ...(contract.split(`interface ${name} {`)[1]?.split('\n}')[0] ?? '').matchAll(/^ {2}(\w+)\??\((.*)\)/gm),
  ];
  const inspect = (name: string) =>
    output(
      'javap',
      '-v',
      '-p',
      '-cp',
      [join(work, 'classes'), jars.platform].join(delimiter),
      `app.banana.phone.${name}`,
    );

  await compile(work, jars);

  const bridge = await inspect('Bridge');
  const exposed = bridge
    .split('\n\n')
    .filter((member) => /^\s+android\.webkit\.JavascriptInterface$/m.test(member))
    .map((member) => /public void (.*);/.exec(member)?.[1]);
  const wanted = methodsOf('Shell').map(
    ([, name, parameters]) =>
      `${name}(${parameters?.replace(/\w+: (\w+)/g, (_, type) => JAVA_TYPES[type] ?? type)})`,
  );

  expect(wanted).toContain('ready()');
  expect(exposed.sort()).toEqual(wanted.sort());
  expect(bridge).toContain(`ConstantValue: String ${/(\w+)\?: Shell;/.exec(contract)?.[1]}\n`);
  expect((await inspect('Scripts')).match(/(?<=Utf8 +)window\..*/g)).toEqual(
    methodsOf('Page').map(([, name]) => `window.${/(\w+)\?: Page;/.exec(contract)?.[1]}.${name}(`),
  );
  expect((await inspect('Tap')).match(/(?<=public static final \S+ )\w+/g)).toEqual(
    /type Tap = (.*);/.exec(contract)?.[1]?.toUpperCase().match(/\w+/g),
  );
});

test("the shell's own tests pass on the classes of Android 10 and 15", async (context) => {
  const jars = await supplied(context, installTools);
  const robolectric = await supplied(context, installRobolectric);
  const report = await runJavaTests(temporaryDirectory(), jars, robolectric);

  expect(/^OK \([1-9]\d* tests\)$/m.test(report), report).toBe(true);
});
