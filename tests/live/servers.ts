/** Real model servers on free loopback ports, each with a home of its own. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { CACHE, cached, downloadWeights, install, run } from './supplies.ts';

export const MODEL = 'smollm2-tools';
export const CONTEXT_TOKENS = 8192;

const BASE_MODEL = 'smollm2';
const MODEL_FOLDER = 'smollm2-1.7b-q8_0';
const MAX_REPLY_TOKENS = 200;

/** Ollama's threads spin while they wait for each other, so one core is left for other work. */
const OLLAMA_THREADS = Math.min(Math.max(availableParallelism() - 1, 1), 8);
const POLL_MS = 200;
const LOG_TAIL = 4000;

export interface LiveServer {
  url: string;
  stop(): Promise<void>;
}

/**
 * The model was trained on a tool-call format that its own chat template lacks. Ours show it only three
 * tools' names and required arguments, and at most a sentence of the system prompt: the whole request can take
 * one core over five minutes to read, and its date, folder name and other tools would make each run differ.
 */
function templatePath(name: string) {
  return fileURLToPath(new URL(name, import.meta.url));
}

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');

  await once(probe, 'listening');

  const { port } = probe.address() as AddressInfo;

  await once(probe.close(), 'close');

  return port;
}

export async function serve(command: string[], port: number, readyPath: string, variables = {}) {
  const url = `http://127.0.0.1:${port}`;
  const home = mkdtempSync(join(tmpdir(), 'banana-live-'));
  const env = { PATH: process.env.PATH, HOME: home, ...variables };
  const child = spawn('nice', ['-n', '5', ...command], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  let log = '';

  child.stderr.on('data', (text) => {
    log = (log + text).slice(-LOG_TAIL);
  });

  async function stop() {
    child.kill();
    await exited;
    rmSync(home, { recursive: true, force: true });
  }

  while (!(await fetch(url + readyPath).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode !== null) {
      await stop();
      throw new Error(`${command[0]} did not start:\n${log}`);
    }

    await sleep(POLL_MS);
  }

  return { url, home, env, stop };
}

/** Runs `prepare` against a new Ollama, which is stopped again if that fails. */
async function serveOllama(prepare: (create: (modelfile: string, ...args: string[]) => unknown) => unknown) {
  const program = await install('ollama');
  const port = await freePort();
  const { url, home, env, stop } = await serve([program, 'serve'], port, '/api/version', {
    OLLAMA_HOST: `127.0.0.1:${port}`,
    OLLAMA_MODELS: join(CACHE, MODEL_FOLDER),
    OLLAMA_NO_CLOUD: '1',
  });

  try {
    await prepare((modelfile, ...args) => {
      writeFileSync(join(home, 'Modelfile'), modelfile);

      return run(program, ['create', ...args], { env, cwd: home, maxBuffer: Number.POSITIVE_INFINITY });
    });
  } catch (error) {
    await stop();
    throw error;
  }

  return { url, stop };
}

/** Ollama converts the weights to a GGUF file, which serves llama-server too. Returns that file. */
async function importModel() {
  const folder = await cached(MODEL_FOLDER, async () => {
    const weights = await cached('weights', downloadWeights);
    const server = await serveOllama((create) => create(`FROM "${weights}"`, BASE_MODEL, '-q', 'q8_0'));

    await server.stop();
    rmSync(weights, { recursive: true });
  });
  const manifest = join(folder, 'manifests', 'registry.ollama.ai', 'library', BASE_MODEL, 'latest');
  const { layers } = JSON.parse(readFileSync(manifest, 'utf8'));
  const { digest } = layers.find(({ mediaType }) => mediaType.endsWith('.model'));

  return join(folder, 'blobs', digest.replace(':', '-'));
}

export async function startOllama(): Promise<LiveServer> {
  await install('ollama');
  await importModel();

  const modelfile = [
    `FROM ${BASE_MODEL}`,
    `TEMPLATE """${readFileSync(templatePath('ollama.gotmpl'), 'utf8')}"""`,
    'PARAMETER temperature 0',
    'PARAMETER seed 1',
    `PARAMETER num_thread ${OLLAMA_THREADS}`,
    'PARAMETER repeat_penalty 1',
    `PARAMETER num_predict ${MAX_REPLY_TOKENS}`,
  ];

  return serveOllama((create) => create(modelfile.join('\n'), MODEL));
}

export async function startLlamaServer(): Promise<LiveServer> {
  const program = await install('llama-server');

  await install('ollama');

  const weights = await importModel();
  const port = await freePort();
  const options = {
    model: weights,
    alias: MODEL,
    host: '127.0.0.1',
    port,
    'ctx-size': CONTEXT_TOKENS,
    parallel: 1,
    // This build converts the weights anew for each batch, so few large batches are much faster.
    'ubatch-size': 2048,
    temp: 0,
    seed: 1,
    predict: MAX_REPLY_TOKENS,
    'chat-template-file': templatePath('llama-server.jinja'),
  };
  const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);

  return serve([program, '--jinja', ...flags], port, '/health', { OMP_WAIT_POLICY: 'passive' });
}
