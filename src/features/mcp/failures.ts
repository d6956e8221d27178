/** The limits of a connection, and the failures that its owner acts on. */

/** Long enough for `npx` to fetch a server. */
export const CONNECT_TIMEOUT_MS = 60_000;

const MAX_MESSAGE_MEBIBYTES = 32;
export const MAX_MESSAGE_BYTES = MAX_MESSAGE_MEBIBYTES * 1024 * 1024;
export const TOO_LARGE = `It sent a message of over ${MAX_MESSAGE_MEBIBYTES} MiB.`;

export class SignInNeeded extends Error {
  constructor() {
    super('The user must sign in to it first, with /mcp login or banana mcp login.');
  }
}

export class ConnectionLost extends Error {
  /** Whether a request was under way, which may have taken effect. */
  wasSent = false;
}

/** The server no longer knows the session, so it did not run the request. */
export class SessionExpired extends ConnectionLost {}
