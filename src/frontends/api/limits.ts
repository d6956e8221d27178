const KILOBYTE = 1024;

export const MEGABYTE = 1024 * KILOBYTE;

export const LIMITS = {
  connections: 1024,
  /** How long a socket may take to show its token. */
  authenticationMs: 10_000,
  bytesBeforeAuthentication: 256 * KILOBYTE,
  frameBytes: 16 * MEGABYTE,
  /** The requests of one socket that have had no reply yet. */
  waitingRequests: 1000,
  waitingBytes: 32 * MEGABYTE,
  /** With this much unread, a socket's work waits. */
  behindBytes: MEGABYTE,
  /** With this much unread, the socket is dropped. */
  unreadBytes: 64 * MEGABYTE,
  /** How long a socket has to prove that it is alive, when another wants its chat. */
  pongMs: 2000,
  /** The audio's 25 MB, and room for the other fields. */
  bodyBytes: 26 * MEGABYTE,
  voiceRequests: 8,
};

export type Limits = typeof LIMITS;
