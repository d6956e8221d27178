/** The limits of one relay. The limits that both ends know are in `remote/wire.ts`. */
const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

export const MAX_PAIRINGS = 10_000;
/** A pairing that neither side has connected to for this long is forgotten. */
export const PAIRING_LIFETIME_MS = 180 * 24 * HOUR_MS;

export const MAX_QUEUED_MESSAGES = 500;
export const MAX_QUEUED_BYTES = 2_000_000;
export const QUEUE_LIFETIME_MS = 24 * HOUR_MS;

export const MAX_CONNECTIONS = 20_000;
export const MAX_SOCKETS_PER_PAIRING = 100;
export const MAX_FRAME_BYTES = 400_000;
export const MAX_POST_BYTES = 8_000;

/** For each socket. A call costs one, and one more for each `BYTES_PER_COST` that it sends or fetches. */
export const MAX_COST_PER_WINDOW = 1_000;
export const COST_WINDOW_MS = 10_000;
export const BYTES_PER_COST = 16_000;

/** For each pairing: pushes, and answers by POST. */
export const MAX_NOTIFICATIONS_PER_WINDOW = 120;
export const NOTIFICATION_WINDOW_MS = MINUTE_MS;

/** For each address, in the window of pairing tries. */
export const MAX_OPENED_CODES = 60;
export const MAX_HANDSHAKE_MESSAGES = 4;
/** Of a socket with no pairing: time to type the code, and to compare the check number. */
export const MEETING_LIFETIME_MS = 11 * MINUTE_MS;
/** How long a code is remembered, so that a used or expired one can be told from an unknown one. */
export const CODE_MEMORY_MS = HOUR_MS;
