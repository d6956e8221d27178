/** Web Push. What it carries is already sealed, and is encrypted again for the browser. */
import { createHash } from 'node:crypto';
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { setTimeout } from 'node:timers/promises';
import { generateRequestDetails, generateVAPIDKeys, type VapidKeys } from 'web-push';
import { request } from '../../platform/http.ts';
import { networkOf, type Resolver, resolveAsNamed } from '../../platform/networks.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Pushed, Subscription } from '../wire.ts';
import { MAX_NOTIFICATIONS_PER_WINDOW, NOTIFICATION_WINDOW_MS } from './limits.ts';
import type { PushTarget, Store } from './store.ts';

const TIME_TO_LIVE_SECONDS = 3_600;
const TIMEOUT_MS = 10_000;
const RETRY_DELAYS_MS = [1_000, 5_000];
const TOPIC_LENGTH = 32;
const GONE = [404, 410];

/**
 * The relay must not become a way into its own network, so an endpoint is HTTPS on its usual port at a public host,
 * or an origin that the relay's operator has named.
 */
export function allowsEndpoint(endpoint: string, allowedOrigins: readonly string[]): boolean {
  const url = URL.parse(endpoint);

  if (!url || url.username || url.password) {
    return false;
  }

  return (
    allowedOrigins.includes(url.origin) ||
    (url.protocol === 'https:' && !url.port && networkOf(url) === 'public')
  );
}

/** The addresses to connect to. Throws where a public name leads to a private address. */
export async function addressesOf(
  endpoint: string,
  allowedOrigins: readonly string[],
  resolve: Resolver,
): Promise<LookupAddress[]> {
  if (!allowsEndpoint(endpoint, allowedOrigins)) {
    throw new Error('the endpoint is not allowed');
  }

  const url = new URL(endpoint);

  return allowedOrigins.includes(url.origin)
    ? resolve(url.hostname.replace(/[[\]]/g, ''))
    : resolveAsNamed(url, resolve);
}

export class Pusher {
  /** The last push of each stream under way, as a closing must not overtake its request. */
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly lifetime = new AbortController();

  private constructor(
    private readonly store: Store,
    private readonly keys: VapidKeys,
    private readonly allowedOrigins: readonly string[],
    private readonly report: (error: unknown) => void,
  ) {}

  static async open(
    store: Store,
    allowedOrigins: readonly string[],
    report: (error: unknown) => void,
  ): Promise<Pusher> {
    const keys = JSON.parse(await store.pushKeys(JSON.stringify(generateVAPIDKeys())));

    return new Pusher(store, keys, allowedOrigins, report);
  }

  get publicKey(): string {
    return this.keys.publicKey;
  }

  accepts(subscription: Subscription): boolean {
    return allowsEndpoint(subscription.endpoint, this.allowedOrigins);
  }

  /** Nothing waits for a push service. */
  send(pushed: Pushed): void {
    const topic = createHash('sha256')
      .update(pushed.pairingId + pushed.envelope.stream)
      .digest('base64url')
      .slice(0, TOPIC_LENGTH);
    const sent = (this.underWay.get(topic) ?? Promise.resolve())
      .then(() => this.deliver(pushed, topic))
      .catch(
        (error) =>
          this.lifetime.signal.aborted || this.report(`A notification was not sent: ${messageOf(error)}`),
      )
      .then(() => void (this.underWay.get(topic) === sent && this.underWay.delete(topic)));

    this.underWay.set(topic, sent);
  }

  close(): void {
    this.lifetime.abort();
  }

  private async deliver(pushed: Pushed, topic: string): Promise<void> {
    const { pairingId } = pushed;
    const target = await this.store.readPushTarget(pairingId);

    if (
      !target ||
      (await this.store.count(`pushes:${pairingId}`, NOTIFICATION_WINDOW_MS)) > MAX_NOTIFICATIONS_PER_WINDOW
    ) {
      return;
    }

    const { endpoint } = target.subscription;
    const status = await this.postWithRetries(target, JSON.stringify(pushed), topic);

    if (GONE.includes(status)) {
      if ((await this.store.readPushTarget(pairingId))?.subscription.endpoint === endpoint) {
        await this.store.savePushTarget(pairingId, undefined);
      }
    } else if (status >= 300) {
      throw new Error(`${new URL(endpoint).host} answered ${status}`);
    }
  }

  private async postWithRetries(
    { subscription, subject }: PushTarget,
    payload: string,
    topic: string,
  ): Promise<number> {
    const addresses = await addressesOf(subscription.endpoint, this.allowedOrigins, (name) =>
      lookup(name, { all: true }),
    );
    const { headers, body } = generateRequestDetails(subscription, payload, {
      vapidDetails: { subject, ...this.keys },
      TTL: TIME_TO_LIVE_SECONDS,
      urgency: 'high',
      topic,
    });
    const url = new URL(subscription.endpoint);
    const signal = AbortSignal.any([this.lifetime.signal]);

    async function post(): Promise<number> {
      const options = { url, method: 'POST', headers, body, addresses, silenceMs: TIMEOUT_MS };

      // With no environment there is no proxy, which would look the name up again.
      return (await request(options, { env: {}, signal })).destroy().statusCode ?? 0;
    }

    for (const delayMs of RETRY_DELAYS_MS) {
      const status = await post().catch(() => undefined);

      if (status !== undefined && status !== 429 && status < 500) {
        return status;
      }

      await setTimeout(delayMs, undefined, { signal });
    }

    return post();
  }
}
