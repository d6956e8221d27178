/** What the relay sees: its socket events, its routes and its limits. None of it is trusted by either end. */
import * as z from 'zod/mini';

/** Relative to the relay's URL. */
export const ROUTES = {
  socket: 'socket.io',
  /** GET: `{ key }`, the `applicationServerKey` of a push subscription. */
  pushKey: 'v1/push-key',
  /** POST a `Post`, for a phone with no socket open. Answers with a `Reply<Receipt>`. */
  send: 'v1/send',
} as const;

export const CODE_LENGTH = 6;
export const CODE_PATTERN = /^[A-Z0-9]{6}$/;
export const CODE_LIFETIME_MS = 5 * 60_000;
export const MAX_PAIRING_TRIES = 20;
export const PAIRING_TRIES_WINDOW_MS = 15 * 60_000;

/** Of an envelope's `data`, in characters. */
export const MAX_SEALED_LENGTH = 360_000;
/** What a push service's 4,096 bytes leave for `data`, after its own encryption and the fields around. */
export const MAX_PUSHED_LENGTH = 3_600;

const encoded = (maxLength: number): z.ZodMiniString<string> =>
  z.string().check(z.maxLength(maxLength), z.regex(/^[\w-]+$/));

const identifier = encoded(64);
const pairingId = z.string().check(z.regex(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/));

export const envelopeSchema = z.object({
  /** One sender's run of messages. Each process, page and worker has its own, so none shares a counter. */
  stream: identifier,
  counter: z.int().check(z.positive()),
  /** From a phone: the one process that may act on it. From a machine: `phone`, for what is passed on and not queued. */
  to: z.optional(identifier),
  data: encoded(MAX_SEALED_LENGTH),
  mac: identifier,
});

const smallEnvelopeSchema = z.extend(envelopeSchema, { data: encoded(MAX_PUSHED_LENGTH) });

/** A socket that connects without these may only pair. */
export const credentialsSchema = z.object({
  pairingId,
  role: z.enum(['machine', 'phone']),
  token: identifier,
  /** A machine's stream. */
  stream: z.optional(identifier),
});

/** The tokens are given as their SHA-256. */
export const registrationSchema = z.object({ pairingId, machine: identifier, phone: identifier });

export const handshakeSchema = z.union([
  z.object({ step: z.enum(['commitment', 'key']), value: encoded(128) }),
  z.object({ step: z.literal('sealed'), value: smallEnvelopeSchema }),
]);

export const publicationSchema = z.object({
  envelope: envelopeSchema,
  /** Sent by Web Push. It takes the place of an undelivered one of the same stream. */
  push: z.optional(smallEnvelopeSchema),
});

export const postSchema = z.object({ pairingId, token: identifier, envelope: smallEnvelopeSchema });

export const pushedSchema = z.object({ pairingId, envelope: smallEnvelopeSchema });

/** A browser's `PushSubscription.toJSON()`. */
export const subscriptionSchema = z.object({
  endpoint: z.string().check(z.maxLength(2_048)),
  keys: z.object({ p256dh: z.string().check(z.maxLength(128)), auth: z.string().check(z.maxLength(64)) }),
});

export type Envelope = z.infer<typeof envelopeSchema>;
export type Credentials = z.infer<typeof credentialsSchema>;
export type Role = Credentials['role'];
export type Registration = z.infer<typeof registrationSchema>;
export type Handshake = z.infer<typeof handshakeSchema>;
export type Publication = z.infer<typeof publicationSchema>;
export type Post = z.infer<typeof postSchema>;
export type Pushed = z.infer<typeof pushedSchema>;
export type Subscription = z.infer<typeof subscriptionSchema>;

export type Refusal =
  | 'malformed'
  | 'unknown_code'
  | 'used_code'
  | 'expired_code'
  | 'too_many_tries'
  | 'too_fast'
  | 'full'
  | 'unknown_pairing'
  | 'bad_endpoint'
  | 'unavailable';

export type Reply<Value> = { value: Value } | { refusal: Refusal };

/** An envelope and its place in the pairing's queue. */
export interface Queued {
  sequence: number;
  envelope: Envelope;
}

export interface Receipt {
  /** False when the process that it names is not connected. Nothing from a phone is queued. */
  delivered: boolean;
}

/** What a socket may ask of the relay. Each is acknowledged with a `Reply`. */
export interface Calls {
  /** Waits for the other side, under a code to type or a long ticket for a QR code. */
  open(kind: 'code' | 'ticket'): string;
  claim(code: string): null;
  handshake(message: Handshake): null;
  register(registration: Registration): null;

  /** From a machine. */
  publish(publication: Publication): null;

  /** From a phone. `latest` is the queue's last number, and `online` the streams of connected machines. */
  catch_up(after: number): { queued: Queued[]; latest: number; online: string[] };
  send(envelope: Envelope): Receipt;
  subscribe(subscription: Subscription | null): null;

  /** From either. The relay closes the pairing, and holds the envelope for the other side until that says the same. */
  unpair(envelope: Envelope): null;
}

/** What the relay tells a socket. */
export interface RelayEvents {
  handshake(message: Handshake): void;
  /** The other side of a handshake has gone. */
  left(): void;
  /** To a phone. */
  queued(queued: Queued): void;
  online(streams: string[]): void;
  /** An envelope that names whom it is `to`, or either's `unpair`. */
  sealed(envelope: Envelope): void;
}
