/** Fetches the servers and the model once, into a cache that outlives the test run. */
import { execFile } from 'node:child_process';
import { createWriteStream, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';

export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'banana-live');

const PACKAGES = {
  ollama: 'ollama=0.24.0=cpu*',
  'llama-server': 'llama.cpp=9222=cpu*',
  'whisper-server': 'whisper.cpp=1.8.3',
};
const MODEL_REPOSITORY = 'HuggingFaceTB/SmolLM2-1.7B-Instruct';
const MODEL_FILES = [
  'config.json',
  'generation_config.json',
  'special_tokens_map.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'model.safetensors',
];

export const run = promisify(execFile);

/** Something could not be fetched. That skips a test, where any other error fails it. */
export class Unobtainable extends Error {}

/** Fills a folder of the cache, unless an earlier run got to the end of that. */
export async function cached(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(CACHE, name);
  const marker = join(folder, '.complete');

  if (!existsSync(marker)) {
    mkdirSync(CACHE, { recursive: true });
    await fill(folder);
    writeFileSync(marker, '');
  }

  return folder;
}

/** Installs a program from conda-forge and returns its path. */
export async function install(program: keyof typeof PACKAGES): Promise<string> {
  const wanted = PACKAGES[program];
  const prefix = await cached(wanted.split('=', 2).join('-'), (folder) =>
    run('micromamba', [
      'create',
      '-qy',
      '-p',
      folder,
      '--override-channels',
      '-c',
      'conda-forge',
      wanted,
    ]).catch((error) => {
      throw new Unobtainable(`micromamba could not install ${wanted}: ${error.message}`);
    }),
  );

  return join(prefix, 'bin', program);
}

export async function downloadWeights(folder: string, repository = MODEL_REPOSITORY, files = MODEL_FILES) {
  const hub = process.env.HF_ENDPOINT || 'https://huggingface.co';

  mkdirSync(folder, { recursive: true });

  for (const name of files) {
    try {
      const response = await fetch(`${hub}/${repository}/resolve/main/${name}`);

      if (!response.ok || !response.body) {
        throw new Error(`status ${response.status}`);
      }

      await pipeline(response.body, createWriteStream(join(folder, name)));
    } catch (error) {
      throw new Unobtainable(`${name} of ${repository} could not be downloaded: ${error}`);
    }
  }
}
