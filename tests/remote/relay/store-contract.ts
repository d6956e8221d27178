/** What the embedded store and Redis must both do. */
import { expect } from 'vitest';
import { MAX_QUEUED_MESSAGES } from '../../../src/remote/relay/limits.ts';
import type { Store } from '../../../src/remote/relay/store.ts';

export const envelopeOf = (length: number) => ({
  stream: 'stream',
  counter: 1,
  data: 'A'.repeat(length),
  mac: 'mac',
});

export async function checkStore(store: Store) {
  const registration = { pairingId: crypto.randomUUID(), machine: 'one', phone: 'two' };
  const { pairingId } = registration;
  const target = { subscription: { endpoint: 'a', keys: { p256dh: 'b', auth: 'c' } }, subject: 'd' };

  expect([await store.note('key', 'first', 60_000), await store.note('key', 'second', 60_000)]).toEqual([
    true,
    false,
  ]);
  expect(await store.readNote('key')).toBe('first');
  expect([await store.count('tries', 60_000), await store.count('tries', 60_000)]).toEqual([1, 2]);
  await store.count('brief', 1);
  await expect.poll(() => store.readNote('brief')).toBeUndefined();
  expect([await store.pushKeys('first'), await store.pushKeys('second')]).toEqual(['first', 'first']);

  expect(await store.addPairing(registration)).toBe('added');
  expect(await store.addPairing({ ...registration, phone: 'another' })).toBe('taken');
  await store.touchPairing(pairingId);
  await store.savePushTarget(pairingId, target);
  expect([await store.readPairing(pairingId), await store.readPushTarget(pairingId)]).toEqual([
    registration,
    target,
  ]);

  for (let count = 0; count < 800; count += 1) {
    await store.enqueue(pairingId, envelopeOf(10));
  }

  const byCount = await store.readQueue(pairingId);

  expect([byCount.queued.length, byCount.queued[0].sequence, byCount.latest]).toEqual([
    MAX_QUEUED_MESSAGES,
    301,
    800,
  ]);

  for (let count = 0; count < 12; count += 1) {
    await store.enqueue(pairingId, envelopeOf(300_000));
  }

  expect((await store.readQueue(pairingId)).queued.map(({ sequence }) => sequence)).toEqual([
    807, 808, 809, 810, 811, 812,
  ]);

  const ended = { ...registration, ending: { by: 'phone', envelope: envelopeOf(10) } } as const;

  await store.endPairing(ended);
  expect([await store.readPairing(pairingId), await store.readPushTarget(pairingId)]).toEqual([
    ended,
    undefined,
  ]);
  expect((await store.readQueue(pairingId)).queued).toEqual([]);

  await store.removePairing(pairingId);
  await store.savePushTarget(pairingId, target);
  expect(await store.enqueue(pairingId, envelopeOf(10))).toBeUndefined();
  expect([await store.readPairing(pairingId), await store.readPushTarget(pairingId)]).toEqual([
    undefined,
    undefined,
  ]);
}
