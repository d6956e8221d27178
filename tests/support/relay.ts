/** The built relay on loopback, a phone without a screen, and a push service that decrypts what it gets. */
import { createECDH, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import ece from 'http_ece';
import { expect, onTestFinished } from 'vitest';
import { claimCode, type Pairing } from '../../src/remote/pairing.ts';
import { PhoneLink } from '../../src/remote/phone/link.ts';
import { pairByCode } from '../../src/remote/phone/pairing.ts';
import type { PhoneStorage } from '../../src/remote/phone-storage.ts';
import { createMachine, writeFiles } from './machine.ts';

/** `banana relay` on a free port. `start` brings it back on the same port, with the same store. */
export async function startRelay(flags: string[] = []) {
  const host = createMachine();
  let port = '0';
  let running: ReturnType<typeof host.start>;

  async function start() {
    running = host.start(['relay', '--port', port, ...flags]);
    await expect
      .poll(() => running.output.stdout + running.output.stderr)
      .toMatch(/^Relay listening on .*\n/);

    const url = /http\S+/.exec(running.output.stdout)?.[0] ?? '';

    port = new URL(url).port;

    return `${url}/`;
  }

  function stop(signal: NodeJS.Signals = 'SIGKILL') {
    running.child.kill(signal);

    return running.finished;
  }

  return { url: await start(), host, start, stop, running: () => running };
}

/** Values go through JSON, as they would in a real store. */
export function memoryStorage(): PhoneStorage {
  const values = new Map<string, string>();

  return {
    get: async (key) => (values.has(key) ? JSON.parse(values.get(key) ?? '') : undefined),
    set: async (key, value) => void values.set(key, JSON.stringify(value)),
    delete: async (key) => void values.delete(key),
    keys: async () => [...values.keys()],
  };
}

/** A phone that shows a code, and then a check number. */
export async function showCode(relayUrl: string, storage = memoryStorage()) {
  const screen = { code: '', checkNumber: '' };
  const leaving = new AbortController();
  const paired = pairByCode(storage, relayUrl, {
    name: 'Test phone',
    signal: leaving.signal,
    onCode: (code) => Object.assign(screen, { code }),
    onCheckNumber: (checkNumber) => Object.assign(screen, { checkNumber }),
  });

  paired.catch(() => {});
  onTestFinished(() => leaving.abort());
  await expect.poll(() => screen.code).not.toBe('');

  return { screen, storage, paired, leave: () => leaving.abort() };
}

/** Resolves once it has caught up. */
export async function connectPhone(storage: PhoneStorage, pairing: Pairing) {
  const link = await PhoneLink.open(storage, pairing);

  onTestFinished(() => link.close());
  await expect.poll(() => link.view.status).toBe('connected');

  return link;
}

/** Saves on `machine` what `/remotetooling` would. It replaces `config.json`, so pass any other settings. */
export function savePairingOn(
  machine: ReturnType<typeof createMachine>,
  pairing: Pairing & { level?: 'approve' | 'full' },
  config: object = {},
) {
  const { secret, ...rest } = pairing;

  machine.configure({ autoTitle: false, ...config, remoteUuid: pairing.id });
  writeFiles(machine.configDirectory, {
    'credentials.json': JSON.stringify({ 'remote:phone': { ...rest, version: 2, apiKey: secret } }),
  });
}

/** Pairs through the relay with no chat open, and connects the phone. */
export async function pairPhone(relayUrl: string, storage = memoryStorage()) {
  const { screen, paired } = await showCode(relayUrl, storage);
  const onMachine = await claimCode(relayUrl, screen.code, {
    name: 'Test machine',
    confirm: async () => true,
  });
  const pairing = await paired;

  return { onMachine, pairing, storage, phone: await connectPhone(storage, pairing) };
}

/** Waits until the phone lists a request, and returns the newest. */
export async function requestOn(phone: PhoneLink) {
  await expect.poll(() => phone.view.requests).not.toEqual([]);

  return phone.view.requests.at(-1) as PhoneLink['view']['requests'][number];
}

/** Start the relay with `flags`. Each push is answered with the next of `statuses`, then with 201. */
export async function startPushService(statuses: number[] = []) {
  const browserKey = createECDH('prime256v1');
  const keys = { p256dh: browserKey.generateKeys('base64url'), auth: randomBytes(16).toString('base64url') };
  const pushes: { headers: IncomingHttpHeaders; bytes: number; text: string }[] = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const text = ece.decrypt(body, { version: 'aes128gcm', privateKey: browserKey, authSecret: keys.auth });

    pushes.push({ headers: request.headers, bytes: body.length, text: text.toString() });
    response.writeHead(statuses.shift() ?? 201).end();
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    origin,
    flags: ['--allow-push', origin],
    subscription: { endpoint: `${origin}/push`, keys },
    pushes,
  };
}
