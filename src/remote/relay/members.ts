/** Sockets that belong to a pairing. A machine's messages are queued; a phone's are passed on or lost. */
import { timingSafeEqual } from 'node:crypto';
import * as z from 'zod/mini';
import { hash } from '../crypto.ts';
import {
  type Credentials,
  credentialsSchema,
  type Envelope,
  envelopeSchema,
  publicationSchema,
  type Receipt,
  subscriptionSchema,
} from '../wire.ts';
import { publicUrlOf } from './callers.ts';
import { CallHandler, type Relay, refuse, type ServedSocket } from './calls.ts';
import { MAX_SOCKETS_PER_PAIRING } from './limits.ts';

const cursorSchema = z.int();
const optionalSubscriptionSchema = z.nullable(subscriptionSchema);

const phonesOf = (pairingId: string): string => `phones:${pairingId}`;
const machinesOf = (pairingId: string): string => `machines:${pairingId}`;
const processOf = (pairingId: string, stream = ''): string => `process:${pairingId}:${stream}`;

/** A wrong token and an unknown pairing get the same answer. */
export async function authenticate({ store }: Relay, { pairingId, role, token }: Credentials): Promise<void> {
  const expected = Buffer.from((await store.readPairing(pairingId))?.[role] ?? '');
  const given = Buffer.from(await hash(token));

  if (expected.length !== given.length || !timingSafeEqual(expected, given)) {
    refuse('unknown_pairing');
  }
}

export async function admitMember(relay: Relay, socket: ServedSocket): Promise<void> {
  const credentials = credentialsSchema.safeParse(socket.handshake.auth).data ?? refuse('malformed');
  const { pairingId, role, stream } = credentials;

  await authenticate(relay, credentials);

  const room = role === 'phone' ? phonesOf(pairingId) : machinesOf(pairingId);

  if ((relay.io.sockets.adapter.rooms.get(room)?.size ?? 0) >= MAX_SOCKETS_PER_PAIRING) {
    refuse('too_fast');
  }

  await relay.store.touchPairing(pairingId);
  socket.data = { pairingId, role, stream };
  // The adapter copies handshakes between relays, and the token need not go with them.
  socket.handshake.auth = {};
}

export async function passToMachine({ io }: Relay, pairingId: string, envelope: Envelope): Promise<Receipt> {
  const room = processOf(pairingId, envelope.to ?? refuse('malformed'));
  const delivered = io.sockets.adapter.rooms.has(room) || (await io.in(room).fetchSockets()).length > 0;

  io.to(room).emit('sealed', envelope);

  return { delivered };
}

async function onlineStreams({ io }: Relay, pairingId: string): Promise<string[]> {
  return (await io.in(machinesOf(pairingId)).fetchSockets()).flatMap(({ data }) => data.stream ?? []);
}

function serveMachine(relay: Relay, socket: ServedSocket, calls: CallHandler, pairingId: string): void {
  const { io, store } = relay;

  function announce(): void {
    onlineStreams(relay, pairingId)
      .then((streams) => io.to(phonesOf(pairingId)).emit('online', streams))
      .catch(relay.report);
  }

  calls.on('publish', publicationSchema, async ({ envelope, push }) => {
    const sequence = (await store.enqueue(pairingId, envelope)) ?? refuse('unknown_pairing');

    io.to(phonesOf(pairingId)).emit('queued', { sequence, envelope });

    if (push) {
      relay.pusher.send({ pairingId, envelope: push });
    }

    return null;
  });

  void socket.join([machinesOf(pairingId), processOf(pairingId, socket.data.stream)]);
  socket.on('disconnect', (reason) => reason !== 'server shutting down' && announce());
  announce();
}

function servePhone(relay: Relay, socket: ServedSocket, calls: CallHandler, pairingId: string): void {
  const { store, pusher } = relay;

  calls.on('catch_up', cursorSchema, async (after) => {
    const { queued, latest } = await store.readQueue(pairingId);

    calls.charge(queued.reduce((bytes, { envelope }) => bytes + envelope.data.length, 0));

    return {
      queued: queued.filter(({ sequence }) => sequence > after),
      latest,
      online: await onlineStreams(relay, pairingId),
    };
  });

  calls.on('send', envelopeSchema, (envelope) => passToMachine(relay, pairingId, envelope));

  calls.on('subscribe', optionalSubscriptionSchema, async (subscription) => {
    const subject = publicUrlOf(socket.handshake, relay.behindProxy);

    if (subscription && !pusher.accepts(subscription)) {
      refuse('bad_endpoint');
    }

    await store.savePushTarget(pairingId, subscription ? { subscription, subject } : undefined);

    return null;
  });

  void socket.join(phonesOf(pairingId));
}

export function serveMember(relay: Relay, socket: ServedSocket, pairingId: string): void {
  const calls = new CallHandler(relay, socket);

  calls.on('unpair', envelopeSchema, async (envelope) => {
    const rooms = [phonesOf(pairingId), machinesOf(pairingId)];

    await relay.store.removePairing(pairingId);
    socket.to(rooms).emit('sealed', envelope);
    // After the acknowledgement.
    setImmediate(() => relay.io.in(rooms).disconnectSockets());

    return null;
  });

  (socket.data.role === 'machine' ? serveMachine : servePhone)(relay, socket, calls, pairingId);
}
