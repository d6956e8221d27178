/** Replay protection: the last counter of each stream. It is plain data, so that a phone can store it. */
import type { Opened } from './crypto.ts';

const MAX_STREAMS = 500;

export interface Ledger {
  /** The most recently heard is last. */
  streams: { stream: string; counter: number; sentAt: number }[];
  /** When the newest forgotten stream was last heard. Nothing as old is taken from an unknown stream. */
  floor: number;
}

export function emptyLedger(): Ledger {
  return { streams: [], floor: 0 };
}

/** Records a message, unless it is a replay. `after_gap`: earlier ones of its stream never came. */
export function admit(
  ledger: Ledger,
  { stream, counter, sentAt }: Opened<unknown>,
): 'next' | 'after_gap' | 'replay' {
  const last = ledger.streams.find((known) => known.stream === stream);

  if (last ? counter <= last.counter : sentAt <= ledger.floor) {
    return 'replay';
  }

  ledger.streams = [...ledger.streams.filter((known) => known !== last), { stream, counter, sentAt }];

  if (ledger.streams.length > MAX_STREAMS) {
    ledger.floor = Math.max(ledger.floor, ledger.streams.shift()?.sentAt ?? 0);
  }

  return counter === (last?.counter ?? 0) + 1 ? 'next' : 'after_gap';
}
