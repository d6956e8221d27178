/** The smallest chat model, converted to GGUF by Ollama and kept in the cache. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { vi } from 'vitest';
import { freePort } from './sandbox-project.ts';
import { cached, install, run, Unobtainable } from './supplies.ts';

export const SOURCE_REPOSITORY = 'HuggingFaceTB/SmolLM2-135M-Instruct';

const FILES = [
  'config.json',
  'special_tokens_map.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'model.safetensors',
];

async function download(name: string, folder: string) {
  const hub = process.env.HF_ENDPOINT || 'https://huggingface.co';
  const response = await fetch(`${hub}/${SOURCE_REPOSITORY}/resolve/main/${name}`).catch(() => undefined);

  if (!response?.ok) {
    throw new Unobtainable(`${name} of ${SOURCE_REPOSITORY} could not be downloaded`);
  }

  await pipeline(response.body, createWriteStream(join(folder, name)));
}

async function convert(folder: string) {
  const program = await install('ollama');
  const home = join(folder, 'conversion');
  const models = join(home, 'models');
  const weights = join(home, 'weights');

  mkdirSync(weights, { recursive: true });
  await Promise.all(FILES.map((name) => download(name, weights)));
  writeFileSync(join(home, 'Modelfile'), 'FROM ./weights');

  const host = `127.0.0.1:${await freePort()}`;
  const env = { HOME: home, OLLAMA_HOST: host, OLLAMA_MODELS: models, OLLAMA_NO_CLOUD: '1' };
  const server = spawn(program, ['serve'], { env, stdio: 'ignore' });
  const exited = once(server, 'exit');

  try {
    await vi.waitFor(() => fetch(`http://${host}/api/version`), { timeout: 60_000, interval: 200 });
    await run(program, ['create', 'small', '-q', 'q8_0'], { env, cwd: home, maxBuffer: 2 ** 28 });
  } finally {
    server.kill();
    await exited;
  }

  const manifest = join(models, 'manifests', 'registry.ollama.ai', 'library', 'small', 'latest');
  const { layers } = JSON.parse(readFileSync(manifest, 'utf8'));
  const { digest } = layers.find(({ mediaType }) => mediaType.endsWith('.model'));

  renameSync(join(models, 'blobs', digest.replace(':', '-')), join(folder, 'model.gguf'));
  rmSync(home, { recursive: true });
}

export async function smallModelFile() {
  return join(await cached('smollm2-135m-q8_0', convert), 'model.gguf');
}
