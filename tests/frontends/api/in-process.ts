/** The server in this process, where a test can lower its limits and reach its engines. */
import { onTestFinished } from 'vitest';
import { createBanana } from '../../../src/features/index.ts';
import type { Limits } from '../../../src/frontends/api/limits.ts';
import { startServer } from '../../../src/frontends/api/server.ts';
import type { Client } from '../../../src/protocol/client/client.ts';
import type { ClientOptions } from '../../../src/protocol/client/options.ts';
import { connectTo, httpClient } from '../../support/api.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';

export const TOKEN = 'a token of any length';

interface Options {
  limits?: Partial<Limits>;
  config?: object;
}

export async function serveInProcess(script: Script = [], { limits, config = {} }: Options = {}) {
  const machine = createMachine();
  const model = await modelServer(script);
  /** The server's own comes first. */
  const engines: Client[] = [];
  const paces: ClientOptions['whenRead'][] = [];

  machine.configure(config);

  const { url, close } = await startServer(
    (options) => {
      const engine = createBanana({
        host: { env: machine.env, cwd: machine.project, home: machine.home },
        interactive: false,
        choice: { baseUrl: model.url, model: 'scripted' },
        ...options,
      });

      engines.push(engine);
      paces.push(options?.whenRead);

      return engine;
    },
    { host: '127.0.0.1', port: 0, token: TOKEN, version: '1.2.3', print: () => {}, limits },
  );

  onTestFinished(close);

  return {
    machine,
    model,
    engines,
    paces,
    url,
    http: httpClient(url, TOKEN),
    connect: () => connectTo(url, TOKEN),
  };
}
