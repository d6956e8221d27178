/** How each agent is started. Both keep their defaults, but for approvals and limits on time. */
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BananaError } from '../../src/protocol/errors.ts';
import { PROGRAM } from '../trial.ts';
import { GATE_URL, type Launch } from './confinement.ts';
import type { Terms } from './gate.ts';

const PI_PACKAGE = '@earendil-works/pi-coding-agent';
const DAY_SECONDS = 86_400;

/** Writes the agent's settings into `home`. */
export type Agent = (prompt: string, terms: Terms, home: string) => Launch;

function writeJson(path: string, value: unknown): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(value));
}

export const banana: Agent = (prompt, { model, window }, home) => {
  const limits = ['--timeout', '0', '--idle-abort', '0', '--thinking-abort', '0'];

  writeJson(join(home, '.config', 'banana-code', 'config.json'), {
    providers: { 'llm-server': { contextWindow: window, silenceTimeoutSeconds: DAY_SECONDS } },
  });

  return {
    args: [
      PROGRAM,
      'run',
      '--yolo',
      ...limits,
      '--llm-url',
      GATE_URL,
      '--llm-model',
      model,
      '--prompt',
      prompt,
    ],
    env: {},
    readable: [dirname(PROGRAM)],
  };
};

/** `prefix` is the folder that npm installed pi into. */
export function piIn(prefix: string): Agent {
  const manifest = join('node_modules', PI_PACKAGE, 'package.json');

  if (!existsSync(join(prefix, manifest))) {
    throw new BananaError(
      'config',
      `pi is not in ${prefix}. Run: npm install --ignore-scripts --prefix ${prefix} ${PI_PACKAGE}`,
    );
  }

  const folder = realpathSync(prefix);
  const program = join(
    folder,
    dirname(manifest),
    JSON.parse(readFileSync(join(folder, manifest), 'utf8')).bin.pi,
  );

  return (prompt, { model, window, replyTokens }, home) => {
    const models = [{ id: model, contextWindow: window, maxTokens: replyTokens }];

    writeJson(join(home, '.pi', 'agent', 'models.json'), {
      providers: { gate: { baseUrl: GATE_URL, api: 'openai-completions', apiKey: 'none', models } },
    });
    writeJson(join(home, '.pi', 'agent', 'settings.json'), {
      defaultProvider: 'gate',
      defaultModel: model,
      httpIdleTimeoutMs: 0,
      // By default pi keeps 16,384 tokens free, so in a smaller window it would spend its requests on summaries.
      compaction: { reserveTokens: replyTokens },
    });

    return {
      args: [program, '--print', prompt],
      env: { PI_OFFLINE: '1', PI_TELEMETRY: '0', PI_SKIP_VERSION_CHECK: '1' },
      readable: [folder],
    };
  };
}
