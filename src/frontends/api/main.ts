/** `banana --api`: serves until a signal ends it. */
import type { OpenClient } from '../../protocol/client/options.ts';
import { BananaError } from '../../protocol/errors.ts';
import { type OutsideStop, onOutsideStop, printDiagnostic } from '../headless.ts';
import { startServer } from './server.ts';

const DEFAULT_PORT = 3000;
const MAX_PORT = 65_535;

interface AddressFlags {
  /** The port, as it was typed. */
  api?: string | true;
  host?: string;
  expose?: boolean;
}

export interface ApiOptions extends AddressFlags {
  auth: boolean;
  version: string;
  loadToken(): Promise<{ token: string; path: string; isNew: boolean }>;
}

export function addressOf({ api, host, expose }: AddressFlags): { host: string; port: number } {
  const port = /^\s*\d+\s*$/.test(String(api)) ? Number(api) : DEFAULT_PORT;

  if (port > MAX_PORT) {
    throw new BananaError('invalid_input', `There is no port ${api}. Choose one up to ${MAX_PORT}.`);
  }

  // To Node, an empty address means every interface.
  return { host: host?.trim().replace(/^\[(.+)\]$/, '$1') || (expose ? '0.0.0.0' : '127.0.0.1'), port };
}

export async function runApi(openClient: OpenClient, options: ApiOptions): Promise<number> {
  const address = addressOf(options);
  const access = options.auth ? await options.loadToken() : undefined;
  const stopped = new Promise<OutsideStop>(onOutsideStop);

  if (access) {
    const { token, path, isNew } = access;

    process.stdout.write(
      isNew ? `Your new API token, saved in ${path}: ${token}\n` : `The API token is in ${path}.\n`,
    );
  } else {
    printDiagnostic('--no-auth is deprecated. Anyone who reaches the port can run commands as you.');
  }

  const server = await startServer(openClient, {
    ...address,
    token: access?.token,
    version: options.version,
    print: printDiagnostic,
  });

  if (!/^(127\.[\d.]+|localhost|::1)$/.test(address.host)) {
    printDiagnostic(
      'Other machines can reach this port, and nothing on it is encrypted, not even the token.',
    );
  }

  process.stdout.write(`HTTP and WebSocket are served at ${server.url}\n`);

  const { exitCode } = await stopped;

  await server.close();

  return exitCode;
}
