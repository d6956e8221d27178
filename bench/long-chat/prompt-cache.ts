/** Counts a request's tokens as Anthropic bills them, at four characters a token. */
import { createHash } from 'node:crypto';
import type { MessageCreateParams } from '@anthropic-ai/sdk/resources/messages';
import type { Usage } from '../../src/protocol/messages.ts';
import { blocksOf } from '../../tests/support/model-server/anthropic-rules.ts';

export const CHARACTERS_PER_TOKEN = 4;

const LIFETIMES_MS = { '5m': 5 * 60_000, '1h': 60 * 60_000 };
/** How many blocks before a breakpoint are searched for an earlier write. */
const LOOK_BACK_BLOCKS = 20;
const MIN_CACHED_TOKENS = 1024;

/** The request up to the end of one block. */
interface Prefix {
  hash: string;
  tokens: number;
  /** Set at a breakpoint. */
  ttl?: keyof typeof LIFETIMES_MS;
}

function prefixesOf({ model, tools = [], system = [], messages }: MessageCreateParams): Prefix[] {
  const blocks = [...tools, ...blocksOf({ content: system }), ...messages.flatMap(blocksOf)];
  const hash = createHash('sha1').update(model);
  let tokens = 0;

  return blocks.map((block) => {
    const marker = 'cache_control' in block ? block.cache_control : undefined;
    const text = JSON.stringify({ ...block, cache_control: undefined });

    tokens += Math.ceil(text.length / CHARACTERS_PER_TOKEN);

    return {
      hash: hash.update(text).copy().digest('hex'),
      tokens,
      ttl: marker ? (marker.ttl ?? '5m') : undefined,
    };
  });
}

export class PromptCache {
  private readonly expiries = new Map<string, number>();

  /** Reads the longest live prefix within reach of a breakpoint, and writes or renews one entry at each breakpoint. */
  bill(request: MessageCreateParams, now: number): Omit<Usage, 'output'> {
    const prefixes = prefixesOf(request);
    const breakpoints = prefixes.filter(({ ttl, tokens }) => ttl && tokens >= MIN_CACHED_TOKENS);
    const hits = breakpoints
      .map((breakpoint) => prefixes.indexOf(breakpoint) + 1)
      .flatMap((end) => prefixes.slice(Math.max(0, end - LOOK_BACK_BLOCKS), end))
      .filter(({ hash }) => (this.expiries.get(hash) ?? 0) > now);
    const cacheRead = Math.max(0, ...hits.map(({ tokens }) => tokens));
    const cached = breakpoints.at(-1)?.tokens ?? 0;
    const hourly = breakpoints.findLast(({ ttl }) => ttl === '1h')?.tokens ?? 0;

    for (const { hash, ttl = '5m' } of breakpoints) {
      this.expiries.set(hash, now + LIFETIMES_MS[ttl]);
    }

    return {
      input: (prefixes.at(-1)?.tokens ?? 0) - cached,
      cacheRead,
      cacheWrite: cached - cacheRead,
      cacheWriteHour: Math.max(0, hourly - cacheRead),
    };
  }
}
