/** The relay in this process, where the clock can be moved. */
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { randomIdentifier, tokenOf } from '../../../src/remote/crypto.ts';
import { admit, emptyLedger } from '../../../src/remote/ledger.ts';
import { claimCode } from '../../../src/remote/pairing.ts';
import { allowsPlainHttp, networkKeyOf } from '../../../src/remote/relay/callers.ts';
import { FileStore } from '../../../src/remote/relay/file-store.ts';
import { startRelay } from '../../../src/remote/relay/server.ts';
import { call, openSocket } from '../../../src/remote/socket.ts';
import { type Credentials, MAX_SEALED_LENGTH } from '../../../src/remote/wire.ts';
import { temporaryDirectory } from '../../support/machine.ts';
import { pairPhone, showCode, startPushService } from '../../support/relay.ts';
import { checkStore, envelopeOf } from './store-contract.ts';

const MINUTE_MS = 60_000;

function openStore(directory = temporaryDirectory()) {
  const store = new FileStore(directory, expect.unreachable);

  onTestFinished(() => store.close());

  return store;
}

async function serve(pushOrigins: string[] = []) {
  const store = openStore();
  const relay = await startRelay({
    host: '127.0.0.1',
    port: 0,
    behindProxy: false,
    pushOrigins,
    appDirectory: temporaryDirectory(),
    store,
    report: expect.unreachable,
  });

  onTestFinished(() => relay.close());

  return { url: `http://127.0.0.1:${relay.port}/`, store };
}

function moveClock(ms: number) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}

function connect(url: string, credentials?: Credentials) {
  const socket = openSocket(url, { reconnection: false }, credentials);

  onTestFinished(() => void socket.disconnect());

  return new Promise<typeof socket>((resolve, reject) =>
    socket.on('connect', () => resolve(socket)).on('connect_error', reject),
  );
}

async function connectMachine(url: string) {
  const paired = await pairPhone(url);
  const { id, secret } = paired.pairing;
  const credentials = {
    pairingId: id,
    role: 'machine',
    token: await tokenOf(secret, 'machine'),
    stream: 'stream',
  } as const;

  return { ...paired, credentials, socket: await connect(url, credentials) };
}

const claim = (url: string, code: string) =>
  claimCode(url, code, { name: 'Machine', confirm: async () => true }).then(
    () => 'paired',
    (error) => error.reason,
  );

test('the embedded store keeps notes, pairings and a bounded queue', () => checkStore(openStore()));

test('a queue outlives a restart and a torn line, and drops messages after a day without reusing numbers', async () => {
  const directory = temporaryDirectory();
  const pairingId = crypto.randomUUID();
  const store = openStore(directory);

  await store.addPairing({ pairingId, machine: 'a', phone: 'b' });
  await store.enqueue(pairingId, envelopeOf(10));
  appendFileSync(join(directory, `${pairingId}.queue.jsonl`), '\n{"sequence":2,"at');
  expect(await openStore(directory).enqueue(pairingId, envelopeOf(10))).toBe(2);
  expect((await openStore(directory).readQueue(pairingId)).queued).toHaveLength(2);

  moveClock(25 * 60 * MINUTE_MS);
  expect(await openStore(directory).readQueue(pairingId)).toEqual({ queued: [], latest: 2 });
  expect(await openStore(directory).enqueue(pairingId, envelopeOf(10))).toBe(3);

  await store.removePairing(pairingId);
  expect(readdirSync(directory)).toEqual([]);
});

test('a code lasts 5 minutes, and of two who claim it at once only one gets it', async () => {
  const { url } = await serve();
  const [early, late] = [await showCode(url), await showCode(url)];

  moveClock(4 * MINUTE_MS);

  const sockets = [await connect(url), await connect(url)];
  const claims = sockets.map((socket) =>
    call(socket, 'claim', early.screen.code).then(
      () => 'claimed',
      (error) => error.reason,
    ),
  );

  expect((await Promise.all(claims)).sort()).toEqual(['claimed', 'used_code']);
  moveClock(MINUTE_MS + 1);
  expect(await claim(url, late.screen.code)).toBe('expired_code');
});

test('the 21st try in 15 minutes is refused, even with the right code', async () => {
  const { url } = await serve();

  expect(await Promise.all(Array.from({ length: 20 }, () => claim(url, '000000')))).toEqual(
    Array(20).fill('unknown_code'),
  );
  expect(await claim(url, (await showCode(url)).screen.code)).toBe('too_many_tries');
  moveClock(15 * MINUTE_MS + 1);
  expect(await claim(url, (await showCode(url)).screen.code)).toBe('paired');
});

test("a socket needs its own side's token, and nothing is registered outside a meeting", async () => {
  const { url } = await serve();
  const { credentials } = await connectMachine(url);
  const registration = { pairingId: crypto.randomUUID(), machine: 'a', phone: 'b' };

  await expect(connect(url, { ...credentials, token: randomIdentifier() })).rejects.toThrow(
    'unknown_pairing',
  );
  await expect(connect(url, { ...credentials, role: 'phone' })).rejects.toThrow('unknown_pairing');
  await expect(connect(url, { ...credentials, pairingId: '../vapid' })).rejects.toThrow('malformed');
  await expect(call(await connect(url), 'register', registration)).rejects.toMatchObject({
    reason: 'malformed',
  });
});

test('a message past the size or the rate is refused', async () => {
  const { url } = await serve();
  const { socket, credentials } = await connectMachine(url);
  const publish = (length: number) =>
    call(socket, 'publish', { envelope: envelopeOf(length) }).then(
      () => 'queued',
      (error) => error.reason,
    );

  // The clock stands still from here.
  moveClock(0);
  expect([await publish(MAX_SEALED_LENGTH), await publish(MAX_SEALED_LENGTH + 1)]).toEqual([
    'queued',
    'malformed',
  ]);
  expect((await Promise.all(Array.from({ length: 1000 }, () => publish(1)))).slice(-30)).toEqual([
    ...Array(6).fill('queued'),
    ...Array(24).fill('too_fast'),
  ]);
  moveClock(10_000);
  expect([await publish(1), await publish(500_000)]).toEqual(['queued', 'unreachable']);

  const post = async (body: string) => (await fetch(`${url}v1/send`, { method: 'POST', body })).status;
  const wrongToken = JSON.stringify({ ...credentials, envelope: envelopeOf(1) });

  expect([await post('{'), await post(wrongToken), await post(' '.repeat(9_000))]).toEqual([400, 401, 413]);
});

test('a subscription needs an allowed endpoint, and is dropped once its service says that it is gone', async () => {
  const [service, other] = [await startPushService([410]), await startPushService()];
  const { url, store } = await serve([service.origin]);
  const { socket, phone, pairing } = await connectMachine(url);

  await expect(phone.subscribeForPush(other.subscription)).rejects.toMatchObject({ reason: 'bad_endpoint' });
  await phone.subscribeForPush(service.subscription);
  await call(socket, 'publish', { envelope: envelopeOf(1), push: envelopeOf(3_600) });
  await expect.poll(() => store.readPushTarget(pairing.id)).toBeUndefined();
  expect(service.pushes[0].bytes).toBeLessThanOrEqual(4096);
});

test("a proxy's headers count only when it is declared, and an IPv6 network counts as one caller", () => {
  const through = (headers = {}) => ({ address: '192.0.2.1', headers });
  const proxied = through({ 'x-forwarded-for': '203.0.113.9, 198.51.100.7', 'x-forwarded-proto': 'https' });
  const keyOf = (address: string) => networkKeyOf({ address, headers: {} }, false);

  expect([networkKeyOf(proxied, true), networkKeyOf(proxied, false)]).toEqual(['198.51.100.7', '192.0.2.1']);
  expect(keyOf('2001:db8::1')).toBe(keyOf('2001:db8::2'));
  expect([
    allowsPlainHttp(proxied, true),
    allowsPlainHttp(proxied, false),
    allowsPlainHttp(through(), true),
  ]).toEqual([true, false, false]);
});

test('a stream that the ledger has forgotten still cannot be replayed', () => {
  const ledger = emptyLedger();
  const messages = Array.from({ length: 600 }, (_, index) => ({
    stream: `${index}`,
    counter: 1,
    sentAt: index + 1,
    payload: null,
  }));

  expect(new Set(messages.map((message) => admit(ledger, message)))).toEqual(new Set(['next']));
  expect(new Set(messages.map((message) => admit(ledger, message)))).toEqual(new Set(['replay']));
  expect(ledger.streams).toHaveLength(500);
});
