/** Requests as notifications. It needs no socket, so a service worker can use it with no page open. */
import { tryJson } from '../platform/fallback.ts';
import { Cipher, decode, digestOf, randomIdentifier, tokenOf } from './crypto.ts';
import { RemoteError, unwrap } from './failures.ts';
import { admit, emptyLedger, type Ledger } from './ledger.ts';
import type { Pairing } from './pairing.ts';
import { type ApprovalRequest, type Decision, type PushPayload, pushPayloadSchema } from './payloads.ts';
import { keyOf, type PhoneStorage, readPairing } from './phone-storage.ts';
import { type Post, pushedSchema, type Receipt, type Reply, ROUTES } from './wire.ts';

/** About what an expanded notification shows before the system cuts it. */
const MAX_BODY_CHARACTERS = 240;
const MAX_BODY_LINES = 6;
const REQUEST_TIMEOUT_MS = 15_000;

/** Controls and invisible formatting, which could make a command read as another. */
const HIDDEN_CHARACTERS = /[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Spells out each hidden character, as `\u{202e}`. */
function revealHidden(text: string): string {
  return text.replace(HIDDEN_CHARACTERS, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

export interface NotificationText {
  title: string;
  body: string;
  /** Whether `body` is the whole request. If not, offer only Deny, and a tap that opens the app. */
  approvable: boolean;
}

export function notificationOf({ action, chatName, reason }: ApprovalRequest): NotificationText {
  const parts = [action.command ?? action.subject, action.details, action.diff?.trimEnd(), reason];
  const whole = revealHidden(parts.filter(Boolean).join('\n'));
  const shown = whole.slice(0, MAX_BODY_CHARACTERS).split('\n').slice(0, MAX_BODY_LINES).join('\n');
  const approvable = shown === whole && !action.partial;

  return {
    title: revealHidden(`${action.title} · ${chatName}`),
    body: approvable ? whole : `${shown}…`,
    approvable,
  };
}

async function ask(url: URL, body?: Post): Promise<unknown> {
  try {
    const response = await fetch(url, {
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      ...(body && {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(body),
      }),
    });

    return await response.json();
  } catch {
    throw new RemoteError('unreachable');
  }
}

/** The `applicationServerKey` for `pushManager.subscribe`. */
export async function fetchPushKey(relayUrl: string): Promise<Uint8Array<ArrayBuffer>> {
  return decode(((await ask(new URL(ROUTES.pushKey, relayUrl))) as { key: string }).key);
}

/**
 * `text` is the push event's data. Undefined for a push that is forged, replayed, overtaken by its own closing,
 * or of no stored pairing. Call it for one push at a time.
 */
export async function openPush(
  storage: PhoneStorage,
  text: string,
): Promise<{ pairing: Pairing; payload: PushPayload } | undefined> {
  const pushed = pushedSchema.safeParse(tryJson(text)).data;
  const pairing = pushed && (await readPairing(storage, pushed.pairingId));
  const opened =
    pairing && (await new Cipher(pairing.secret, 'push').open(pushed?.envelope, pushPayloadSchema));

  if (!pairing || !opened) {
    return undefined;
  }

  const key = keyOf('pushes', pairing.id);
  const ledger = ((await storage.get(key)) as Ledger | undefined) ?? emptyLedger();

  if (admit(ledger, opened) === 'replay') {
    return undefined;
  }

  await storage.set(key, ledger);

  return { pairing, payload: opened.payload };
}

/** Like `PhoneLink.answer`, with no socket. Keep `request` and the pairing's id in the notification's data. */
export async function postAnswer(
  pairing: Pairing,
  request: ApprovalRequest,
  decision: Decision,
): Promise<boolean> {
  const envelope = await new Cipher(pairing.secret, 'phone').seal(
    { stream: randomIdentifier(), counter: 1, to: request.origin },
    { type: 'answer', requestId: request.id, decision, digest: await digestOf(request) },
  );
  const post = { pairingId: pairing.id, token: await tokenOf(pairing.secret, 'phone'), envelope };

  return unwrap((await ask(new URL(ROUTES.send, pairing.relayUrl), post)) as Reply<Receipt>).delivered;
}
