/** Why pairing or sending failed, in words for either screen. */

import { type Say, sayInEnglish } from '../i18n/language.ts';
import { BananaError } from '../protocol/errors.ts';
import { MAX_PAIRING_TRIES, PAIRING_TRIES_WINDOW_MS, type Refusal, type Reply } from './wire.ts';

export type Cause =
  | Refusal
  | 'unreachable'
  | 'no_reply'
  | 'malformed_code'
  | 'malformed_link'
  | 'left'
  | 'mismatch'
  | 'cancelled';

export function describeCause(cause: Cause, say: Say): string {
  const wording: Record<Cause, string> = {
    malformed: say('The relay could not read the message. Use the same version on both ends.'),
    malformed_code: say('A pairing code is 6 letters and digits, as the phone shows it.'),
    malformed_link: say('That is not a whole pairing link. Scan the QR code again.'),
    unknown_code: say('The relay does not know that code. Check it, and that both ends use the same relay.'),
    used_code: say('That code has been used already. Get a new one.'),
    expired_code: say('That code has expired. Get a new one.'),
    too_many_tries: say(
      'Too many pairing tries: the relay allows {0} in {1} minutes. Try again later.',
      MAX_PAIRING_TRIES,
      PAIRING_TRIES_WINDOW_MS / 60_000,
    ),
    too_fast: say('The relay is getting too many messages from here. Try again in a minute.'),
    full: say('The relay holds as many pairings as it may.'),
    unknown_pairing: say('The relay no longer knows this pairing. Pair again with /remotetooling.'),
    bad_endpoint: say('The relay does not send notifications to that address.'),
    unavailable: say('The relay cannot use its store. Try again later.'),
    unreachable: say('The relay cannot be reached.'),
    no_reply: say('The computer is out of reach, and has not said whether that was done.'),
    left: say('The other side left before pairing was done. Nothing was paired.'),
    mismatch: say('The two sides did not reach the same key. Nothing was paired.'),
    cancelled: say('Pairing was cancelled.'),
  };

  return Object.hasOwn(wording, cause) ? wording[cause] : wording.malformed;
}

export class RemoteError extends BananaError {
  constructor(
    readonly reason: Cause,
    /** What the network said. */
    readonly detail = '',
  ) {
    super('config', `${describeCause(reason, sayInEnglish)} ${detail}`.trim());
  }
}

export function unwrap<Value>(reply: Reply<Value> | undefined): Value {
  if (typeof reply !== 'object' || reply === null) {
    throw new RemoteError('malformed');
  }

  if ('refusal' in reply) {
    throw new RemoteError(reply.refusal);
  }

  return reply.value;
}
