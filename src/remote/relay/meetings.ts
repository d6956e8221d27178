/** Sockets that have come to pair. The relay introduces two of them, and passes their handshake unread. */
import { randomInt } from 'node:crypto';
import * as z from 'zod/mini';
import { randomIdentifier } from '../crypto.ts';
import {
  CODE_LENGTH,
  CODE_LIFETIME_MS,
  handshakeSchema,
  MAX_PAIRING_TRIES,
  PAIRING_TRIES_WINDOW_MS,
  registrationSchema,
} from '../wire.ts';
import { networkKeyOf } from './callers.ts';
import { CallHandler, type Relay, refuse, type ServedSocket } from './calls.ts';
import { CODE_MEMORY_MS, MAX_HANDSHAKE_MESSAGES, MAX_OPENED_CODES, MEETING_LIFETIME_MS } from './limits.ts';

/** Without I, O, 0 and 1, which are read as each other. */
const ALPHABET = 'ABCDEFGHJKLMNPQRSTUVWXYZ23456789';

const kindSchema = z.enum(['code', 'ticket']);
const codeSchema = z.string().check(z.regex(/^[\w-]{6,32}$/));

function randomCode(): string {
  return Array.from({ length: CODE_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
}

export function serveMeeting(relay: Relay, socket: ServedSocket): void {
  const { store, io } = relay;
  const calls = new CallHandler(relay, socket);
  const network = networkKeyOf(socket.handshake, relay.behindProxy);
  const timer = setTimeout(() => socket.disconnect(true), MEETING_LIFETIME_MS);
  let joined: string | undefined;
  let messages = 0;

  const room = (): string => `meeting:${joined ?? refuse('malformed')}`;

  /** A socket takes part in one meeting. */
  async function admit(purpose: string, limit: number): Promise<void> {
    if (joined) {
      refuse('malformed');
    }

    if ((await store.count(`${purpose}:${network}`, PAIRING_TRIES_WINDOW_MS)) > limit) {
      refuse('too_many_tries');
    }
  }

  async function join(code: string): Promise<void> {
    joined = code;
    await socket.join(room());
  }

  calls.on('open', kindSchema, async (kind) => {
    let code: string;

    await admit('opened', MAX_OPENED_CODES);

    do {
      code = kind === 'code' ? randomCode() : randomIdentifier();
    } while (!(await store.note(`code:${code}`, `${Date.now() + CODE_LIFETIME_MS}`, CODE_MEMORY_MS)));

    await join(code);

    return code;
  });

  calls.on('claim', codeSchema, async (code) => {
    await admit('tries', MAX_PAIRING_TRIES);

    const expiry = Number((await store.readNote(`code:${code}`)) ?? refuse('unknown_code'));

    if (Date.now() > expiry || !(await store.note(`ended:${code}`, 'used', CODE_MEMORY_MS))) {
      refuse((await store.readNote(`ended:${code}`)) === 'used' ? 'used_code' : 'expired_code');
    }

    await join(code);

    return null;
  });

  calls.on('handshake', handshakeSchema, async (message) => {
    messages += 1;

    if (messages > MAX_HANDSHAKE_MESSAGES) {
      refuse('malformed');
    }

    socket.to(room()).emit('handshake', message);

    return null;
  });

  calls.on('register', registrationSchema, async (registration) => {
    const isClaimed = joined && (await store.readNote(`ended:${joined}`)) === 'used';

    if (!isClaimed || !(await store.note(`registered:${joined}`, 'yes', CODE_MEMORY_MS))) {
      refuse('malformed');
    }

    const outcome = await store.addPairing(registration);

    return outcome === 'added' ? null : refuse(outcome === 'full' ? 'full' : 'malformed');
  });

  socket.on('disconnect', () => {
    clearTimeout(timer);

    if (joined) {
      io.to(room()).emit('left');
      store.note(`ended:${joined}`, 'abandoned', CODE_MEMORY_MS).catch(relay.report);
    }
  });
}
