/** `import { createEngine } from 'banana'`. Like `main.ts`, it reads the process for the engine. */
import { homedir } from 'node:os';
import type * as api from './frontends/library/api.ts';
import { startEngine } from './frontends/library/engine.ts';
import { checkOptions, ENGINE_RULES } from './frontends/library/options.ts';
import { copyEnvironment } from './platform/environment.ts';

export const createEngine: typeof api.createEngine = async (options = {}) => {
  checkOptions('createEngine', options, ENGINE_RULES);

  const { workspace, provider, model, baseUrl, apiKey, mcpServers } = options;
  const { mode, yolo, sandbox, trust, maxCost, check } = options;
  // biome-ignore lint/plugin: this is the library's entry, as main.ts is the program's
  const [env, cwd] = [copyEnvironment(options.env ?? process.env), process.cwd()];
  const client = (await import('./features/index.ts')).createBanana({
    host: { env, cwd, home: env.HOME || homedir() },
    interactive: false,
    attended: options.approve !== undefined,
    choice: { provider, model, baseUrl, apiKey },
    workspace,
    mcpServers,
    mode,
    yolo,
    sandbox,
    trust,
    maxCost,
    check,
  });

  return startEngine(client, options);
};
