import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { request as forward } from 'node:http';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { runtimeEntryOf } from '../../../src/providers/embedded/runtime.ts';
import { fetchSupplies, missingSupplies } from '../../../src/providers/embedded/supplies.ts';
import { recommendModel } from '../../../src/providers/embedded/vendor.ts';
import { temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { listen, REPOSITORY, startHub } from './hub.ts';

const gguf = () => Buffer.concat([Buffer.from('GGUF'), randomBytes(200_000)]);
const WEIGHTS = gguf();
const ONE_FILE = { 'tiny-Q4_K_M.gguf': WEIGHTS };

/** What the stand-in for npm does in the folder being installed. */
const INSTALLS_LIBRARY = `mkdir -p node_modules/node-llama-cpp
echo 'exports.getLlama = async () => {}; exports.getLlamaGpuTypes = () => [];' > node_modules/node-llama-cpp/index.js`;

function createUser(env = {}, npmScript?: string) {
  const home = temporaryDirectory();
  const around = {
    home,
    dataDirectory: join(home, 'data'),
    env: { PATH: `${home}/bin:/usr/bin:/bin`, ...env },
    lifetime: new AbortController().signal,
  };
  const local = join(around.dataDirectory, 'local');
  const folder = join(local, 'models', REPOSITORY.toLowerCase());
  const progress = [];
  const setNpm = (script: string) => {
    writeFiles(home, { 'bin/npm': `#!/bin/sh\necho "$@" >> "${home}/npm.log"\n${script}\n` });
    chmodSync(join(home, 'bin/npm'), 0o755);
  };

  if (npmScript) {
    setNpm(npmScript);
  } else {
    writeFiles(dirname(runtimeEntryOf(around)), { 'entry.mjs': '' });
  }

  return {
    home,
    local,
    folder,
    progress,
    setNpm,
    npmCalls: () => readFileSync(join(home, 'npm.log'), 'utf8').trim().split('\n'),
    saved: () => readdirSync(folder, { recursive: true }).sort(),
    holds: (name: string, bytes: Buffer) => readFileSync(join(folder, name)).equals(bytes),
    missing: (model = REPOSITORY) => missingSupplies(model, around),
    fetch: (model = REPOSITORY, signal = around.lifetime) =>
      fetchSupplies(model, around, { signal, onProgress: (step) => progress.push(step) }),
  };
}

test('a model is downloaded with progress, and after that needs no network', async () => {
  const hub = await startHub(ONE_FILE);
  const user = createUser({ HF_ENDPOINT: `${hub.url}/` });

  expect(await user.missing()).toEqual({ runtime: false, weights: true });
  expect(hub.hubRequests).toEqual([]);

  await user.fetch();
  await user.fetch();

  expect(user.saved()).toEqual(['tiny-Q4_K_M.gguf']);
  expect(user.holds('tiny-Q4_K_M.gguf', WEIGHTS)).toBe(true);
  expect(await user.missing()).toEqual({ runtime: false, weights: false });
  expect(hub.hubRequests).toHaveLength(2);
  expect(user.progress).toContainEqual({
    label: 'Downloading tiny-Q4_K_M.gguf',
    doneBytes: WEIGHTS.length,
    totalBytes: WEIGHTS.length,
  });
});

const SPLIT = ['Q8_0/tiny-Q8_0-00001-of-00002.gguf', 'Q8_0/tiny-Q8_0-00002-of-00002.gguf'];
const MANY = [
  'mmproj-F16.gguf',
  'tiny-BF16.gguf',
  'tiny-UD-Q4_K_M.gguf',
  'tiny-Q4_K_M.gguf',
  'my tiny.f16.gguf',
];

test.each([
  [REPOSITORY, ['tiny-Q4_K_M.gguf']],
  [` https://huggingface.co/${REPOSITORY} `, ['tiny-Q4_K_M.gguf']],
  [`${REPOSITORY}:ud-q4_k_m`, ['tiny-UD-Q4_K_M.gguf']],
  [`hf.co/${REPOSITORY}:F16`, ['my tiny.f16.gguf']],
  [`${REPOSITORY}/tiny-BF16.gguf`, ['tiny-BF16.gguf']],
  [`${REPOSITORY}:Q8_0`, ['Q8_0', ...SPLIT]],
  [`${REPOSITORY}/${SPLIT[1]}`, ['Q8_0', ...SPLIT]],
])('%s picks its files', async (model, expected) => {
  const hub = await startHub(Object.fromEntries([...MANY, ...SPLIT].map((name) => [name, WEIGHTS])));
  const user = createUser({ HF_ENDPOINT: hub.url });

  await user.fetch(model);

  expect(user.saved()).toEqual(expected);
  expect((await user.missing(model)).weights).toBe(false);
});

test('a split model is missing until its last part is there', async () => {
  const hub = await startHub(Object.fromEntries(SPLIT.map((name) => [name, WEIGHTS])));
  const user = createUser({ HF_ENDPOINT: hub.url });

  writeFiles(user.folder, { [SPLIT[0]]: WEIGHTS });
  expect((await user.missing()).weights).toBe(true);
  await user.fetch();

  expect(hub.downloads.map(({ url }) => url)).toEqual([`/${SPLIT[1]}`]);
});

test.each([false, true])(
  'a broken connection is taken up again (Range ignored: %s)',
  async (ignoresRange) => {
    const hub = await startHub(ONE_FILE, {
      ignoresRange,
      meddle(response, body, count) {
        if (count === 1) {
          response.write(body.subarray(0, 50_000));
          void expect
            .poll(() => readFileSync(join(user.folder, user.saved()[0])).length)
            .toBe(50_000)
            .then(() => response.destroy());
        }

        return count === 1;
      },
    });
    const user = createUser({ HF_ENDPOINT: hub.url });

    await user.fetch();

    expect(hub.downloads.map(({ headers }) => headers.range)).toEqual([undefined, 'bytes=50000-']);
    expect(user.holds('tiny-Q4_K_M.gguf', WEIGHTS)).toBe(true);
  },
);

test('a cancelled download counts as missing, and resumes past the lock of a killed process', async () => {
  const hub = await startHub(ONE_FILE, {
    meddle: (response, body, count) => count === 1 && (response.write(body.subarray(0, 70_000)) || true),
  });
  const user = createUser({ HF_ENDPOINT: hub.url });
  const canceller = new AbortController();
  const first = user.fetch(REPOSITORY, canceller.signal).catch((reason) => reason);

  await expect.poll(() => readFileSync(join(user.folder, user.saved()[0])).length).toBe(70_000);
  canceller.abort('stopped');

  expect(await first).toBe('stopped');
  expect((await user.missing()).weights).toBe(true);

  mkdirSync(`${user.folder}.lock`);
  utimesSync(`${user.folder}.lock`, 1, 1);
  await user.fetch();

  expect(hub.downloads[1].headers.range).toBe('bytes=70000-');
  expect(user.holds('tiny-Q4_K_M.gguf', WEIGHTS)).toBe(true);
});

test('two fetches at once install once and download once', async () => {
  const hub = await startHub(ONE_FILE);
  const user = createUser({ HF_ENDPOINT: hub.url }, INSTALLS_LIBRARY);

  await Promise.all([user.fetch(), user.fetch()]);

  expect(user.npmCalls()).toHaveLength(1);
  expect(user.npmCalls()[0]).toMatch(/--omit=optional --ignore-scripts .* node-llama-cpp@\d+\.\d+\.\d+ /);
  expect(hub.downloads).toHaveLength(1);
  expect(await user.missing()).toEqual({ runtime: false, weights: false });
});

test('the token goes to the hub and not to the host that it redirects to', async () => {
  const hub = await startHub(ONE_FILE, { token: 'hf_secret' });

  await createUser({ HF_ENDPOINT: hub.url, HF_TOKEN: 'hf_secret\n' }).fetch();

  expect(hub.downloads.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test('the hub is reached through the proxy', async () => {
  const hub = await startHub(ONE_FILE);
  const hosts = [];
  const proxy = await listen((request, response) => {
    const { host, pathname } = new URL(request.url);

    hosts.push(host);
    forward(hub.url + pathname, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ).end();
  });

  await createUser({ HF_ENDPOINT: 'http://hub.test', http_proxy: proxy }).fetch();

  expect(hosts).toEqual(['hub.test', 'hub.test']);
});

test.each([
  ['an unknown repository', 'maker/Other', ONE_FILE, {}, /has no model maker\/Other\. Check the name/],
  ['a gated repository', REPOSITORY, ONE_FILE, { token: 'x' }, /is gated\. Accept its terms .* HF_TOKEN/],
  [
    'a repository without GGUF',
    REPOSITORY,
    { 'model.safetensors': WEIGHTS },
    {},
    /has no GGUF model\. Choose/,
  ],
  ['an absent quantisation', `${REPOSITORY}:Q2_K`, ONE_FILE, {}, /has no Q2_K\. .*tiny-Q4_K_M\.gguf$/],
  [
    'a file that is not GGUF',
    REPOSITORY,
    { 'a.gguf': Buffer.from('<html>') },
    {},
    /a\.gguf of .* is not a GGUF/,
  ],
  ['a file listed outside its folder', REPOSITORY, { '../a.gguf': WEIGHTS }, {}, /has no GGUF model/],
  [
    'a model larger than the disk',
    REPOSITORY,
    ONE_FILE,
    { listedSize: 1e15 },
    /needs 1000000\.0 GB .* Make room/,
  ],
  ['a file longer than listed', REPOSITORY, ONE_FILE, { listedSize: 1000 }, /did not match the size/],
  [
    'a damaged file',
    REPOSITORY,
    ONE_FILE,
    { meddle: (response) => Boolean(response.end(gguf())) },
    /SHA-256/,
  ],
  [
    'a dead server',
    REPOSITORY,
    ONE_FILE,
    { meddle: (response) => Boolean(response.destroy()) },
    /Check the network/,
  ],
])('%s gets one line, and leaves no file', async (_, model, files, behaviour, expected) => {
  const hub = await startHub(files, behaviour);
  const user = createUser({ HF_ENDPOINT: hub.url });
  const { message } = await user.fetch(model).catch((error) => error);

  expect(message).toMatch(expected);
  expect(message).not.toContain('\n');
  expect(readdirSync(user.local, { recursive: true }).filter((name) => /\.(gguf|lock)/.test(name))).toEqual(
    [],
  );
});

test('a path may start with ~ and hold spaces, and a bad one names its fault', async () => {
  const user = createUser();

  writeFiles(user.home, {
    'my models/a b.gguf': WEIGHTS,
    'text.gguf': 'version https://git-lfs',
    'part-00001-of-00002.gguf': WEIGHTS,
  });

  expect(await user.missing('~/my models/a b.gguf')).toEqual({ runtime: false, weights: false });
  await expect(user.missing('~/gone.gguf')).rejects.toThrow('gone.gguf does not exist');
  await expect(user.missing('~/my models')).rejects.toThrow('is a folder');
  await expect(user.missing('~/text.gguf')).rejects.toThrow('is not a GGUF file');
  await expect(user.missing('~/part-00001-of-00002.gguf')).rejects.toThrow(
    '00002-of-00002.gguf does not exist',
  );
  await expect(user.missing('qwen3:8b')).rejects.toThrow('Give a Hugging Face id');
});

test.each([
  ['npm fails', 'echo "npm error code E403" >&2; exit 1', /npm could not install .*\(code E403\)/],
  [
    'the binary does not load',
    INSTALLS_LIBRARY.replace('{};', '{ throw new Error("old glibc") };'),
    /does not load on this machine \(old glibc\)/,
  ],
])('when %s nothing is left, and the next attempt works', async (_, script, expected) => {
  const user = createUser({}, script);

  writeFiles(user.home, { 'a.gguf': WEIGHTS });
  writeFiles(user.local, { 'installing-killed/package.json': '{' });

  await expect(user.fetch('~/a.gguf')).rejects.toThrow(expected);
  expect(readdirSync(user.local)).toEqual([]);

  user.setNpm(INSTALLS_LIBRARY);
  await user.fetch('~/a.gguf');

  expect((await user.missing('~/a.gguf')).runtime).toBe(false);
});

test('a machine without npm is told so', async () => {
  const user = createUser({ PATH: temporaryDirectory() }, 'true');

  writeFiles(user.home, { 'a.gguf': WEIGHTS });

  await expect(user.fetch('~/a.gguf')).rejects.toThrow('npm is not on PATH');
});

test.each([
  [3.7, '2B'],
  [7.5, '4B'],
  [15.3, '9B'],
  [31, '9B'],
  [47, '35B'],
])('a machine that reports %d GiB is offered the %s model', async (gibibytes, size) => {
  const { model, downloadBytes } = recommendModel(gibibytes * 2 ** 30);

  expect(model).toContain(`-${size}-`);
  expect(downloadBytes).toBeLessThan((gibibytes * 2 ** 30) / 2);
  expect((await createUser().missing(model)).weights).toBe(true);
});
