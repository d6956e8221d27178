/** The built library in this process, on a throwaway machine, against a scripted model. */
import { createRequire } from 'node:module';
import { onTestFinished } from 'vitest';
import type * as api from '../../src/frontends/library/api.ts';
import type { createMachine } from './machine.ts';
import type { ModelServer } from './model-server/index.ts';

const { createEngine }: typeof api = createRequire(import.meta.url)('../../dist/library.js');

export async function startLibrary(
  machine: ReturnType<typeof createMachine>,
  server: ModelServer,
  options: api.EngineOptions = {},
) {
  const engine = await createEngine({
    workspace: machine.project,
    env: machine.env,
    baseUrl: server.url,
    model: 'scripted',
    ...options,
  });

  onTestFinished(() => engine.close());

  return engine;
}
