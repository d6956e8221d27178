import { messageOf } from '../protocol/errors.ts';

/** As Node and git word it. Errors are wrapped on their way up, so only their text is left to go by. */
const NO_ROOM = /\bENOSPC\b|\bEDQUOT\b|No space left on device|Dis[ck] quota exceeded|Out of diskspace/;

export function isFullDisk(error: unknown): boolean {
  return NO_ROOM.test(messageOf(error));
}
