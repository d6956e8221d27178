/** `banana relay`: checks the flags, opens the store, and serves until a signal. */

import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { fileURLToPath } from 'node:url';
import { EXIT_CODES } from '../frontends/exit-codes.ts';
import { onOutsideStop, printDiagnostic } from '../frontends/headless.ts';
import { findDirectories, productVariable } from '../platform/environment.ts';
import { isHttp } from '../platform/http.ts';
import { BananaError, messageOf, systemCodeOf } from '../protocol/errors.ts';
import type { Host } from '../protocol/host.ts';
import { isLoopbackName } from '../remote/address.ts';
import { FileStore } from '../remote/relay/file-store.ts';
import { type RelayOptions, startRelay } from '../remote/relay/server.ts';
import type { RelayFlags } from './server-arguments.ts';

const DEFAULT_PORT = '8787';
const MAX_PORT = 65_535;

function report(error: unknown): void {
  printDiagnostic(messageOf(error));
}

function portOf(typed: string): number {
  if (!/^\d+$/.test(typed) || Number(typed) > MAX_PORT) {
    throw new BananaError('invalid_input', `--port takes a number from 0 to ${MAX_PORT}, not "${typed}".`);
  }

  return Number(typed);
}

function originOf(typed: string): string {
  const url = URL.parse(typed);

  if (!isHttp(url)) {
    throw new BananaError(
      'invalid_input',
      '--allow-push takes an origin such as https://push.example.com:8443.',
    );
  }

  return url.origin;
}

function readTls({ cert, key }: RelayFlags, cwd: string): RelayOptions['tls'] {
  if (cert === undefined && key === undefined) {
    return undefined;
  }

  if (cert === undefined || key === undefined) {
    throw new BananaError('invalid_input', '--cert and --key go together.');
  }

  try {
    const tls = { cert: readFileSync(resolve(cwd, cert)), key: readFileSync(resolve(cwd, key)) };

    createSecureContext(tls);

    return tls;
  } catch (error) {
    throw new BananaError(
      'start_failed',
      `Cannot use the certificate ${cert} with the key ${key}: ${messageOf(error)}.`,
    );
  }
}

async function openStore(flags: RelayFlags, host: Host): Promise<Pick<RelayOptions, 'store' | 'adapter'>> {
  const redisUrl = flags.redis ?? productVariable(host.env, 'RELAY_REDIS');

  if (redisUrl && flags.store) {
    throw new BananaError('invalid_input', 'With Redis, pairings are kept there. Leave out --store.');
  }

  if (redisUrl) {
    const store = await (await import('../remote/relay/redis-store.ts')).RedisStore.open(redisUrl, report);

    return { store, adapter: store.adapter };
  }

  // Among the user's settings, as pairings cannot be made again without the phone.
  const directory = resolve(host.cwd, flags.store ?? join(findDirectories(host).config, 'relay'));

  try {
    return { store: new FileStore(directory, report) };
  } catch (error) {
    throw new BananaError('start_failed', `Cannot keep pairings in ${directory}: ${messageOf(error)}.`);
  }
}

export async function runRelay(flags: RelayFlags, host: Host): Promise<number> {
  const address = flags.host ?? '127.0.0.1';
  const port = portOf(flags.port ?? DEFAULT_PORT);
  const tls = readTls(flags, host.cwd);
  const behindProxy = flags.behindProxy ?? false;
  const pushOrigins = (flags.allowPush ?? []).map(originOf);

  if (!tls && !behindProxy && !isLoopbackName(address)) {
    throw new BananaError(
      'invalid_input',
      `Plain HTTP is served on loopback only. To listen on ${address}, give --cert and --key, or --behind-proxy.`,
    );
  }

  const storage = await openStore(flags, host);
  const appDirectory = fileURLToPath(new URL('phone', import.meta.url));
  const stopped = new Promise(onOutsideStop);

  try {
    const options = { host: address, port, tls, behindProxy, pushOrigins, appDirectory, ...storage, report };
    const relay = await startRelay(options).catch((error) => {
      const cause =
        systemCodeOf(error) === 'EADDRINUSE' ? 'it is in use. Choose another with --port' : messageOf(error);

      throw new BananaError(
        'start_failed',
        `Cannot start the relay on port ${port} of ${address}: ${cause}.`,
      );
    });
    const name = address.includes(':') ? `[${address}]` : address;

    process.stdout.write(`Relay listening on ${tls ? 'https' : 'http'}://${name}:${relay.port}\n`);
    await stopped;
    await relay.close();
  } finally {
    await storage.store.close();
  }

  return EXIT_CODES.done;
}
