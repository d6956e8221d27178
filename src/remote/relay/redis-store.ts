/** The store that several relays share, and the adapter through which they reach each other's sockets. */
import { createAdapter } from '@socket.io/redis-adapter';
import { Redis } from 'ioredis';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { Envelope, Registration } from '../wire.ts';
import {
  MAX_PAIRINGS,
  MAX_QUEUED_BYTES,
  MAX_QUEUED_MESSAGES,
  PAIRING_LIFETIME_MS,
  QUEUE_LIFETIME_MS,
} from './limits.ts';
import { isFresh, type PushTarget, type Store, type StoredMessage, type StoredPairing } from './store.ts';

const PREFIX = 'banana-relay';
const COMMAND_TIMEOUT_MS = 5_000;

/** Every pairing's id, scored by when it was last touched. */
const INDEX = `${PREFIX}:pairings`;

const COUNT = `
local total = redis.call('incr', KEYS[1])
if total == 1 then redis.call('pexpire', KEYS[1], ARGV[1]) end
return total`;

const ADD_PAIRING = `
redis.call('zremrangebyscore', KEYS[2], 0, ARGV[3] - ${PAIRING_LIFETIME_MS})
if redis.call('exists', KEYS[1]) == 1 then return 'taken' end
if redis.call('zcard', KEYS[2]) >= ${MAX_PAIRINGS} then return 'full' end
redis.call('hset', KEYS[1], 'registration', ARGV[2])
redis.call('pexpire', KEYS[1], ${PAIRING_LIFETIME_MS})
redis.call('zadd', KEYS[2], ARGV[3], ARGV[1])
return 'added'`;

const SAVE_PUSH_TARGET = `
if redis.call('exists', KEYS[1]) == 1 then redis.call('hset', KEYS[1], 'push', ARGV[1]) end`;

const ENQUEUE = `
if redis.call('exists', KEYS[1]) == 0 then return false end
if redis.call('exists', KEYS[2]) == 0 then redis.call('hset', KEYS[1], 'bytes', 0) end
local sequence = redis.call('hincrby', KEYS[1], 'latest', 1)
local line = '{"sequence":' .. sequence .. ',"at":' .. ARGV[1] .. ',"envelope":' .. ARGV[2] .. '}'
local length = redis.call('rpush', KEYS[2], line)
local bytes = redis.call('hincrby', KEYS[1], 'bytes', #line)
while length > ${MAX_QUEUED_MESSAGES} or bytes > ${MAX_QUEUED_BYTES} do
  bytes = redis.call('hincrby', KEYS[1], 'bytes', -#redis.call('lpop', KEYS[2]))
  length = length - 1
end
redis.call('pexpire', KEYS[2], ${QUEUE_LIFETIME_MS})
return sequence`;

const READ_QUEUE = `
return { redis.call('hget', KEYS[1], 'latest') or '0', redis.call('lrange', KEYS[2], 0, -1) }`;

const noteKey = (key: string): string => `${PREFIX}:note:${key}`;
const pairingKey = (pairingId: string): string => `${PREFIX}:pairing:${pairingId}`;
const queueKey = (pairingId: string): string => `${PREFIX}:queue:${pairingId}`;

/** The adapter never looks at what these return, so a lost connection would otherwise end the process. */
function forAdapter(client: Redis): Redis {
  for (const name of ['publish', 'subscribe', 'psubscribe', 'unsubscribe', 'punsubscribe'] as const) {
    const command = client[name].bind(client) as (...values: unknown[]) => Promise<unknown>;

    Object.assign(client, { [name]: (...values: unknown[]) => command(...values).catch(() => undefined) });
  }

  return client;
}

export class RedisStore implements Store {
  readonly adapter: ReturnType<typeof createAdapter>;

  private constructor(
    private readonly redis: Redis,
    private readonly subscriber: Redis,
  ) {
    this.adapter = createAdapter(forAdapter(redis), forAdapter(subscriber), {
      key: PREFIX,
      publishOnSpecificResponseChannel: true,
    });
  }

  /** `report` hears once of each outage. The URL may hold a password, so no message repeats it. */
  static async open(url: string, report: (error: unknown) => void): Promise<RedisStore> {
    if (!/^rediss?:$/.test(URL.parse(url)?.protocol ?? '')) {
      throw new BananaError('invalid_input', '--redis takes a URL such as redis://127.0.0.1:6379.');
    }

    const redis = new Redis(url, {
      lazyConnect: true,
      enableOfflineQueue: false,
      commandTimeout: COMMAND_TIMEOUT_MS,
    });
    const subscriber = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null });
    let outage: unknown;
    let hasStarted = false;

    subscriber.on('error', () => undefined);
    redis.on('ready', () => {
      outage = undefined;
    });
    redis.on('error', (error) => {
      if (hasStarted && !outage) {
        report(`Redis: ${messageOf(error)}`);
      }

      outage = error;
    });

    try {
      await redis.connect();
      await subscriber.connect();
      hasStarted = true;
    } catch (error) {
      redis.disconnect();
      subscriber.disconnect();

      throw new BananaError(
        'start_failed',
        `Cannot use Redis at ${new URL(url).host}: ${messageOf(outage ?? error)}`,
      );
    }

    return new RedisStore(redis, subscriber);
  }

  async note(key: string, value: string, lifetimeMs: number): Promise<boolean> {
    return (await this.redis.set(noteKey(key), value, 'PX', lifetimeMs, 'NX')) === 'OK';
  }

  async readNote(key: string): Promise<string | undefined> {
    return (await this.redis.get(noteKey(key))) ?? undefined;
  }

  async count(key: string, windowMs: number): Promise<number> {
    return Number(await this.redis.eval(COUNT, 1, noteKey(key), windowMs));
  }

  async pushKeys(fresh: string): Promise<string> {
    await this.redis.set(`${PREFIX}:vapid`, fresh, 'NX');

    return (await this.redis.get(`${PREFIX}:vapid`)) ?? fresh;
  }

  addPairing(registration: Registration): Promise<'added' | 'taken' | 'full'> {
    const { pairingId } = registration;
    const values = [pairingId, JSON.stringify(registration), Date.now()];

    return this.redis.eval(ADD_PAIRING, 2, pairingKey(pairingId), INDEX, ...values) as Promise<'added'>;
  }

  readPairing(pairingId: string): Promise<StoredPairing | undefined> {
    return this.readField(pairingId, 'registration');
  }

  async touchPairing(pairingId: string): Promise<void> {
    await this.redis
      .multi()
      .pexpire(pairingKey(pairingId), PAIRING_LIFETIME_MS)
      .zadd(INDEX, 'XX', Date.now(), pairingId)
      .exec();
  }

  async endPairing(ended: StoredPairing): Promise<void> {
    const key = pairingKey(ended.pairingId);

    await this.redis
      .multi()
      .del(key, queueKey(ended.pairingId))
      .hset(key, 'registration', JSON.stringify(ended))
      .pexpire(key, PAIRING_LIFETIME_MS)
      .exec();
  }

  async removePairing(pairingId: string): Promise<void> {
    await this.redis.multi().del(pairingKey(pairingId), queueKey(pairingId)).zrem(INDEX, pairingId).exec();
  }

  async savePushTarget(pairingId: string, target: PushTarget | undefined): Promise<void> {
    await this.redis.eval(SAVE_PUSH_TARGET, 1, pairingKey(pairingId), target ? JSON.stringify(target) : '');
  }

  readPushTarget(pairingId: string): Promise<PushTarget | undefined> {
    return this.readField(pairingId, 'push');
  }

  async enqueue(pairingId: string, envelope: Envelope): Promise<number | undefined> {
    const keys = [pairingKey(pairingId), queueKey(pairingId)];
    const sequence = await this.redis.eval(ENQUEUE, 2, ...keys, Date.now(), JSON.stringify(envelope));

    return sequence === null ? undefined : Number(sequence);
  }

  async readQueue(pairingId: string): Promise<{ queued: StoredMessage[]; latest: number }> {
    const keys = [pairingKey(pairingId), queueKey(pairingId)];
    const [latest, lines] = (await this.redis.eval(READ_QUEUE, 2, ...keys)) as [string, string[]];

    return {
      queued: lines.map((line): StoredMessage => JSON.parse(line)).filter(isFresh),
      latest: Number(latest),
    };
  }

  async close(): Promise<void> {
    this.redis.disconnect();
    this.subscriber.disconnect();
  }

  private async readField<Value>(pairingId: string, field: string): Promise<Value | undefined> {
    const text = await this.redis.hget(pairingKey(pairingId), field);

    return text ? JSON.parse(text) : undefined;
  }
}
