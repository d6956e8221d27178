/** All the cryptography of both sides, on WebCrypto alone: ECDH P-256, HKDF, AES-256-GCM and HMAC-SHA256. */
import * as z from 'zod/mini';
import type { ApprovalRequest } from './payloads.ts';
import { type Envelope, envelopeSchema, type Role } from './wire.ts';

type Bytes = Uint8Array<ArrayBuffer>;
type Key = Awaited<ReturnType<typeof crypto.subtle.importKey>>;

/** Each has keys of its own, so that no message can be reflected or moved to another. */
export type Channel = Role | 'push';

const PROTOCOL = 'banana-remote-1';
const CURVE = { name: 'ECDH', namedCurve: 'P-256' };
const HMAC = { name: 'HMAC', hash: 'SHA-256' };
const KEY_BITS = 256;
const NONCE_BYTES = 12;
const IDENTIFIER_BYTES = 16;
const CHECK_DIGITS = 6;
const ENCODING_STEP = 8_192;

const bodySchema = z.object({ sentAt: z.number(), payload: z.unknown() });

function encode(buffer: ArrayBuffer | Bytes): string {
  const bytes = new Uint8Array(buffer);
  let binary = '';

  for (let start = 0; start < bytes.length; start += ENCODING_STEP) {
    binary += String.fromCharCode(...bytes.subarray(start, start + ENCODING_STEP));
  }

  return btoa(binary).replace(/\+/g, '-').replace(/\//g, '_').replace(/=/g, '');
}

/** From base64url. */
export function decode(text: string): Bytes {
  const binary = atob(text.replace(/-/g, '+').replace(/_/g, '/'));

  return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
}

/** JSON keeps the fields apart, so that no two lists give the same bytes. */
function framed(...fields: unknown[]): Bytes {
  return new TextEncoder().encode(JSON.stringify([PROTOCOL, ...fields])) as Bytes;
}

export function randomIdentifier(): string {
  return encode(crypto.getRandomValues(new Uint8Array(IDENTIFIER_BYTES)));
}

export async function hash(...fields: unknown[]): Promise<string> {
  return encode(await crypto.subtle.digest('SHA-256', framed(...fields)));
}

async function derive(material: Bytes, purpose: unknown[], salt = ''): Promise<Bytes> {
  const key = await crypto.subtle.importKey('raw', material, 'HKDF', false, ['deriveBits']);
  const parameters = { name: 'HKDF', hash: 'SHA-256', salt: framed(salt), info: framed(...purpose) };

  return new Uint8Array(await crypto.subtle.deriveBits(parameters, key, KEY_BITS));
}

/** One side's half of a key agreement. */
export interface KeyShare {
  publicKey: string;
  /** `linkSecret` is the QR code's, without which the two sides reach different secrets. */
  agree(role: Role, peerKey: string, linkSecret?: string): Promise<string>;
}

export async function createKeyShare(): Promise<KeyShare> {
  const pair = await crypto.subtle.generateKey(CURVE, false, ['deriveBits']);
  const publicKey = encode(await crypto.subtle.exportKey('raw', pair.publicKey));

  async function agree(role: Role, peerKey: string, linkSecret?: string): Promise<string> {
    const peer = await crypto.subtle.importKey('raw', decode(peerKey), CURVE, false, []);
    const shared = await crypto.subtle.deriveBits({ name: 'ECDH', public: peer }, pair.privateKey, KEY_BITS);
    const transcript = role === 'machine' ? [publicKey, peerKey] : [peerKey, publicKey];

    return encode(await derive(new Uint8Array(shared), ['pairing', ...transcript], linkSecret));
  }

  return { publicKey, agree };
}

/** Sent before the key itself, so that nobody in the middle can choose keys that give a wanted check number. */
export function commitmentTo(publicKey: string): Promise<string> {
  return hash('commitment', publicKey);
}

/** Such as `042 917`. */
export async function checkNumberOf(secret: string): Promise<string> {
  const number = new DataView((await derive(decode(secret), ['check number'])).buffer).getUint32(0);

  return `${number % 10 ** CHECK_DIGITS}`.padStart(CHECK_DIGITS, '0').replace(/^.{3}/, '$& ');
}

/** In the form of a UUID. */
export async function pairingIdOf(secret: string): Promise<string> {
  const bytes = (await derive(decode(secret), ['pairing id'])).subarray(0, IDENTIFIER_BYTES);
  const hex = [...bytes].map((byte) => byte.toString(16).padStart(2, '0')).join('');

  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-');
}

/** Admits one side to the relay. It tells nothing of the other keys. */
export async function tokenOf(secret: string, role: Role): Promise<string> {
  return encode(await derive(decode(secret), ['relay token', role]));
}

/** Binds an answer to all that the phone shows of the call. */
export function digestOf({
  id,
  origin,
  chatId,
  callId,
  action,
  reason,
  risk,
}: ApprovalRequest): Promise<string> {
  const { toolName, title, subject, command, diff, details, partial } = action;

  return hash(
    'request',
    [id, origin, chatId, callId, reason, risk],
    [toolName, title, subject, command, diff, details, partial],
  );
}

export type Header = Pick<Envelope, 'stream' | 'counter' | 'to'>;

export interface Opened<Payload> extends Header {
  /** By the sender's clock. */
  sentAt: number;
  payload: Payload;
}

/** Seals and opens the messages of one channel of one pairing. */
export class Cipher {
  private keys: Promise<[encryption: Key, signing: Key]> | undefined;

  constructor(
    private readonly secret: string,
    private readonly channel: Channel,
  ) {}

  async seal(header: Header, payload: object): Promise<Envelope> {
    const [encryption, signing] = await this.loadKeys();
    const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
    const body = new TextEncoder().encode(JSON.stringify({ sentAt: Date.now(), payload }));
    const encrypted = await crypto.subtle.encrypt({ name: 'AES-GCM', iv }, encryption, body);
    // The nonce is a whole number of base64 groups, so the two decode as one.
    const data = encode(iv) + encode(encrypted);
    const mac = await crypto.subtle.sign(
      HMAC,
      signing,
      framed(header.stream, header.counter, header.to, data),
    );

    return { ...header, data, mac: encode(mac) };
  }

  /** Undefined for anything unsigned, altered or of another shape. Replays are the `Ledger`'s job. */
  async open<Payload>(
    received: unknown,
    schema: z.ZodMiniType<Payload>,
  ): Promise<Opened<Payload> | undefined> {
    try {
      const [encryption, signing] = await this.loadKeys();
      const { stream, counter, to, data, mac } = envelopeSchema.parse(received);

      if (!(await crypto.subtle.verify(HMAC, signing, decode(mac), framed(stream, counter, to, data)))) {
        return undefined;
      }

      const bytes = decode(data);
      const iv = bytes.subarray(0, NONCE_BYTES);
      const body = await crypto.subtle.decrypt(
        { name: 'AES-GCM', iv },
        encryption,
        bytes.subarray(NONCE_BYTES),
      );
      const { sentAt, payload } = bodySchema.parse(JSON.parse(new TextDecoder().decode(body)));

      return { stream, counter, to, sentAt, payload: schema.parse(payload) };
    } catch {
      return undefined;
    }
  }

  private loadKeys(): Promise<[Key, Key]> {
    const material = (use: string): Promise<Bytes> => derive(decode(this.secret), [use, this.channel]);

    this.keys ??= Promise.all([
      material('encryption').then((raw) =>
        crypto.subtle.importKey('raw', raw, 'AES-GCM', false, ['encrypt', 'decrypt']),
      ),
      material('signing').then((raw) => crypto.subtle.importKey('raw', raw, HMAC, false, ['sign', 'verify'])),
    ]);

    return this.keys;
  }
}
