/** Sockets that belong to a pairing. A machine's messages are queued, but for its streamed text. The rest are passed on or lost. */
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
import type { Ending } from './store.ts';

const cursorSchema = z.int();
const optionalSubscriptionSchema = z.nullable(subscriptionSchema);

const phonesOf = (pairingId: string): string => `phones:${pairingId}`;
const machinesOf = (pairingId: string): string => `machines:${pairingId}`;
const processOf = (pairingId: string, stream = ''): string => `process:${pairingId}:${stream}`;

/** A wrong token and an unknown pairing get the same answer. Resolves to the other side's ending, if it has left. */
export async function authenticate(
  { store }: Relay,
  { pairingId, role, token }: Credentials,
): Promise<Ending | undefined> {
  const pairing = await store.readPairing(pairingId);
  const expected = Buffer.from(pairing?.[role] ?? '');
  const given = Buffer.from(await hash(token));

  if (expected.length !== given.length || !timingSafeEqual(expected, given) || pairing?.ending?.by === role) {
    refuse('unknown_pairing');
  }

  return pairing?.ending;
}

export async function admitMember(relay: Relay, socket: ServedSocket): Promise<void> {
  const credentials = credentialsSchema.safeParse(socket.handshake.auth).data ?? refuse('malformed');
  const { pairingId, role, stream } = credentials;

  const ending = await authenticate(relay, credentials);
  const room = role === 'phone' ? phonesOf(pairingId) : machinesOf(pairingId);

  if ((relay.io.sockets.adapter.rooms.get(room)?.size ?? 0) >= MAX_SOCKETS_PER_PAIRING) {
    refuse('too_fast');
  }

  await relay.store.touchPairing(pairingId);
  socket.data = { pairingId, role, stream, ending };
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
    if (envelope.to !== undefined) {
      io.to(phonesOf(pairingId)).emit('sealed', envelope);

      return null;
    }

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
  const { io, store } = relay;
  const { role = 'phone', ending } = socket.data;
  const calls = new CallHandler(relay, socket);

  calls.on('unpair', envelopeSchema, async (envelope) => {
    const rooms = [phonesOf(pairingId), machinesOf(pairingId)];
    const pairing = await store.readPairing(pairingId);

    if (pairing && !pairing.ending) {
      await store.endPairing({ ...pairing, ending: { by: role, envelope } });
      socket.to(rooms).emit('sealed', envelope);
      // After the acknowledgement.
      setImmediate(() => io.in(rooms).disconnectSockets());
    } else if (pairing?.ending?.by !== role) {
      await store.removePairing(pairingId);
    }

    return null;
  });

  if (ending) {
    socket.emit('sealed', ending.envelope);
    // These calls are refused and not ignored, so that nothing waits on them before it reads the ending.
    calls.on('catch_up', cursorSchema, async () => refuse('unknown_pairing'));
    calls.on('publish', publicationSchema, async () => refuse('unknown_pairing'));
  } else {
    (role === 'machine' ? serveMachine : servePhone)(relay, socket, calls, pairingId);
  }
}
