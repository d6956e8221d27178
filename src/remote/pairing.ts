/**
 * Both sides of both ways to pair. One side opens a meeting and the other claims it. The claimer commits to
 * its key, the opener sends its own, and the claimer reveals. The phone greets; the machine greets back last.
 */
import { formatLink, parseLink, relayUrlOf } from './address.ts';
import {
  Cipher,
  checkNumberOf,
  commitmentTo,
  createKeyShare,
  hash,
  pairingIdOf,
  randomIdentifier,
  tokenOf,
} from './crypto.ts';
import { RemoteError } from './failures.ts';
import { Meeting, type MeetingOptions } from './meeting.ts';
import { greetingSchema } from './payloads.ts';
import { call } from './socket.ts';
import { CODE_PATTERN, type Role } from './wire.ts';

const MAX_NAME_LENGTH = 60;

export interface Pairing {
  id: string;
  relayUrl: string;
  /** Every key is derived from it. */
  secret: string;
  /** What the other side calls itself. */
  peerName: string;
}

export interface PairingOptions extends MeetingOptions {
  /** What the other side is told that this one is called. */
  name: string;
}

async function agreeAsOpener(meeting: Meeting, role: Role, linkSecret?: string): Promise<string> {
  const share = await createKeyShare();
  const commitment = await meeting.receive('commitment');

  await meeting.send({ step: 'key', value: share.publicKey });

  const peerKey = String(await meeting.receive('key'));

  if ((await commitmentTo(peerKey)) !== commitment) {
    throw new RemoteError('mismatch');
  }

  return share.agree(role, peerKey, linkSecret).catch(() => Promise.reject(new RemoteError('mismatch')));
}

async function agreeAsClaimer(
  meeting: Meeting,
  role: Role,
  code: string,
  linkSecret?: string,
): Promise<string> {
  const share = await createKeyShare();

  await call(meeting.socket, 'claim', code);
  await meeting.send({ step: 'commitment', value: await commitmentTo(share.publicKey) });

  const peerKey = String(await meeting.receive('key'));

  await meeting.send({ step: 'key', value: share.publicKey });

  return share.agree(role, peerKey, linkSecret).catch(() => Promise.reject(new RemoteError('mismatch')));
}

async function greet(meeting: Meeting, secret: string, role: Role, name: string): Promise<void> {
  const greeting = { type: 'greeting', name: name.slice(0, MAX_NAME_LENGTH) };
  const value = await new Cipher(secret, role).seal({ stream: 'greeting', counter: 1 }, greeting);

  await meeting.send({ step: 'sealed', value });
}

async function hearName(meeting: Meeting, secret: string, peer: Role): Promise<string> {
  const opened = await new Cipher(secret, peer).open(await meeting.receive('sealed'), greetingSchema);

  if (!opened) {
    throw new RemoteError('mismatch');
  }

  return opened.payload.name;
}

async function finishAsPhone(
  meeting: Meeting,
  relayUrl: string,
  secret: string,
  name: string,
): Promise<Pairing> {
  await greet(meeting, secret, 'phone', name);

  return {
    id: await pairingIdOf(secret),
    relayUrl,
    secret,
    peerName: await hearName(meeting, secret, 'machine'),
  };
}

async function finishAsMachine(
  meeting: Meeting,
  agreed: Omit<Pairing, 'id'>,
  name: string,
): Promise<Pairing> {
  const { secret } = agreed;
  const id = await pairingIdOf(secret);
  const machine = await hash(await tokenOf(secret, 'machine'));
  const phone = await hash(await tokenOf(secret, 'phone'));

  meeting.requireOpen();
  await call(meeting.socket, 'register', { pairingId: id, machine, phone });
  await greet(meeting, secret, 'machine', name);

  return { id, ...agreed };
}

export interface CodeDisplay {
  /** Show it, for the user to type into `/remotetooling`. It lasts `CODE_LIFETIME_MS`. */
  onCode(code: string): void;
  /** Show it until pairing ends. The user compares it with the terminal's, and confirms there. */
  onCheckNumber(checkNumber: string): void;
}

/** The phone's side of a typed code. */
export async function offerCode(url: string, options: PairingOptions & CodeDisplay): Promise<Pairing> {
  const relayUrl = relayUrlOf(url);

  return Meeting.hold(relayUrl, options, async (meeting) => {
    options.onCode(await call(meeting.socket, 'open', 'code'));

    const secret = await agreeAsOpener(meeting, 'phone');

    options.onCheckNumber(await checkNumberOf(secret));

    return finishAsPhone(meeting, relayUrl, secret, options.name);
  });
}

/** The machine's side of a typed code. */
export async function claimCode(
  relayUrl: string,
  typed: string,
  options: PairingOptions & { confirm(checkNumber: string): Promise<boolean> },
): Promise<Pairing> {
  const code = typed.trim().toUpperCase();

  if (!CODE_PATTERN.test(code)) {
    throw new RemoteError('malformed_code');
  }

  return Meeting.hold(relayUrl, options, async (meeting) => {
    const secret = await agreeAsClaimer(meeting, 'machine', code);
    const peerName = await hearName(meeting, secret, 'phone');

    if (!(await options.confirm(await checkNumberOf(secret)))) {
      throw new RemoteError('cancelled');
    }

    return finishAsMachine(meeting, { relayUrl, secret, peerName }, options.name);
  });
}

/** The machine's side of a QR code. The link's secret stands in for the check number. */
export function offerLink(
  relayUrl: string,
  options: PairingOptions & { onLink(link: string): void },
): Promise<Pairing> {
  return Meeting.hold(relayUrl, options, async (meeting) => {
    const linkSecret = randomIdentifier();
    const ticket = await call(meeting.socket, 'open', 'ticket');
    const link = formatLink({ relayUrl, ticket, secret: linkSecret });

    // The ticket is the relay's text, and is about to be shown.
    if (parseLink(link)?.ticket !== ticket) {
      throw new RemoteError('malformed');
    }

    options.onLink(link);

    const secret = await agreeAsOpener(meeting, 'machine', linkSecret);
    const peerName = await hearName(meeting, secret, 'phone');

    return finishAsMachine(meeting, { relayUrl, secret, peerName }, options.name);
  });
}

/** The phone's side of a QR code. */
export async function claimLink(url: string, options: PairingOptions): Promise<Pairing> {
  const link = parseLink(url);

  if (!link) {
    throw new RemoteError('malformed_link');
  }

  return Meeting.hold(link.relayUrl, options, async (meeting) => {
    const secret = await agreeAsClaimer(meeting, 'phone', link.ticket, link.secret);

    return finishAsPhone(meeting, link.relayUrl, secret, options.name);
  });
}
