import { onTestFinished } from 'vitest';
import { type ModelServer, type Script, type ServerOptions, startModelServer } from './index.ts';

/** Starts a scripted model server that closes when the test ends. */
export async function modelServer(script: Script, options?: ServerOptions): Promise<ModelServer> {
  const server = await startModelServer(script, options);

  onTestFinished(() => server.close());

  return server;
}
