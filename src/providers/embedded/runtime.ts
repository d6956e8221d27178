/** Installs node-llama-cpp with the user's npm. Its folder appears whole and tested, or not at all. */
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { AS_NODE } from '../../platform/as-node.ts';
import { BananaError } from '../../protocol/errors.ts';
import { installPackages, runInstaller, type Site } from '../installer.ts';
import type { ProviderHost } from '../provider.ts';
import { exclusively, type FetchOptions } from './fetching.ts';

const VERSION = '3.22.3';
const ENTRY = 'entry.mjs';
const STAGING_PREFIX = 'installing-';
const ALTERNATIVE = 'run the model with Ollama or LM Studio instead';

const BUILDS: Readonly<Record<string, string>> = {
  'darwin-arm64': 'mac-arm64-metal',
  'darwin-x64': 'mac-x64',
  'linux-arm': 'linux-armv7l',
  'linux-arm64': 'linux-arm64',
  'linux-riscv64': 'linux-riscv64',
  'linux-x64': 'linux-x64',
};

const LIST_GPUS = "console.log((await library.getLlamaGpuTypes('supported')).join(' '))";
const TRY_LOADING = "await library.getLlama({ build: 'never', skipDownload: true, progressLogs: false })";

/** The module that exports the library. */
export function runtimeEntryOf({ dataDirectory }: ProviderHost): string {
  return join(dataDirectory, 'local', `runtime-${VERSION}-${process.platform}-${process.arch}`, ENTRY);
}

export function hasRuntime(around: ProviderHost): boolean {
  return existsSync(runtimeEntryOf(around));
}

function install(packages: string[], site: Site): Promise<void> {
  return installPackages(
    'the local runtime',
    packages.map((name) => `${name}@${VERSION}`),
    site,
  );
}

/** Not an ES module: the library forks, and its child would inherit `--input-type` and fail. */
function evaluate(statement: string, site: Site): Promise<string> {
  const entry = JSON.stringify(pathToFileURL(join(site.cwd, ENTRY)));
  const script = `import(${entry}).then(async (library) => { ${statement} }).catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  })`;

  return runInstaller(
    process.execPath,
    ['--eval', script],
    { ...site, env: { ...site.env, ...AS_NODE } },
    (why) => `The prebuilt llama.cpp does not load on this machine (${why}). Please ${ALTERNATIVE}.`,
  );
}

/** The library looks only for drivers, and servers without any GPU often have Vulkan's. */
async function gpuBuildsFor(build: string, site: Site): Promise<string[]> {
  const hasDevice = ['/dev/dri', '/dev/nvidiactl', '/dev/dxg'].some(existsSync);
  const kinds = build === 'linux-x64' && hasDevice ? await evaluate(LIST_GPUS, site) : '';

  return (kinds.match(/cuda|vulkan/g) ?? []).map((kind) => `@node-llama-cpp/${build}-${kind}`);
}

async function assemble(build: string, site: Site, onProgress: FetchOptions['onProgress']): Promise<void> {
  await writeFile(join(site.cwd, 'package.json'), '{ "private": true }\n');
  await writeFile(join(site.cwd, ENTRY), "export * from 'node-llama-cpp';\n");

  onProgress({ label: 'Installing the llama.cpp runtime' });
  await install(['node-llama-cpp', `@node-llama-cpp/${build}`], site);

  const gpuBuilds = await gpuBuildsFor(build, site);

  if (gpuBuilds.length > 0) {
    onProgress({ label: 'Installing GPU support' });
    await install(gpuBuilds, site);
  }

  onProgress({ label: 'Checking the llama.cpp runtime' });
  await evaluate(TRY_LOADING, site);
}

/** The npm of a killed install may still be writing, so what cannot be removed is left for next time. */
async function removeStagings(parent: string): Promise<void> {
  const names = (await readdir(parent)).filter((name) => name.startsWith(STAGING_PREFIX));

  await Promise.allSettled(names.map((name) => rm(join(parent, name), { recursive: true, maxRetries: 3 })));
}

export async function installRuntime(around: ProviderHost, options: FetchOptions): Promise<void> {
  const platform = `${process.platform}-${process.arch}`;
  const build = BUILDS[platform];
  const folder = dirname(runtimeEntryOf(around));
  const parent = dirname(folder);

  if (!build) {
    throw new BananaError(
      'unsupported',
      `The local runtime is not offered for ${platform}. Please ${ALTERNATIVE}.`,
    );
  }

  await exclusively(join(parent, 'runtime'), options, async ({ signal, onProgress }) => {
    if (hasRuntime(around)) {
      return;
    }

    const cwd = await mkdtemp(join(parent, STAGING_PREFIX));

    try {
      await assemble(build, { cwd, env: around.env, signal, alternative: ALTERNATIVE }, onProgress);
      await rm(folder, { recursive: true, force: true });
      await rename(cwd, folder);
    } finally {
      await removeStagings(parent);
    }
  });
}
