/** The page's part in Web Push: it subscribes, and clears notifications whose closing push is late or lost. */
import { messageOf } from '../../src/protocol/errors.ts';
import { fetchPushKey } from '../../src/remote/notifications.ts';
import type { PhoneLink } from '../../src/remote/phone.ts';
import { type Subscription, subscriptionSchema } from '../../src/remote/wire.ts';
import type { Machines } from '../machines.ts';
import type { Subject } from './notice.ts';

export type PushState =
  { name: 'unsupported' | 'off' | 'blocked' | 'on' } | { name: 'failed'; cause: string };

async function subscriptionFor(relayUrl: string): Promise<Subscription> {
  const { pushManager } = await navigator.serviceWorker.ready;
  const applicationServerKey = await fetchPushKey(relayUrl);
  const earlier = await pushManager.getSubscription();
  const earlierKey = earlier?.options.applicationServerKey;

  // A relay that has lost its store has a new key.
  if (earlierKey && new Uint8Array(earlierKey).join() !== applicationServerKey.join()) {
    await earlier.unsubscribe();
  }

  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });

  return subscriptionSchema.parse(subscription.toJSON());
}

function isOver(link: PhoneLink | undefined, { request }: Subject): boolean {
  // Another tab may have made the pairing.
  if (!link) {
    return !document.hidden;
  }

  const { status, requests, entries } = link.view;

  if (status === 'connecting' || requests.some(({ id }) => id === request.id)) {
    return false;
  }

  const call = entries.findLast(
    (entry) => entry.kind === 'call' && entry.chatId === request.chatId && entry.callId === request.callId,
  );

  // A push can overtake the socket. Unless the user is looking at the app, wait for word of the outcome.
  return status === 'unpaired' || !document.hidden || (call?.kind === 'call' && call.outcome !== undefined);
}

export class WebPush {
  private onChange = (): void => undefined;
  private failure: string | undefined;
  /** Links that have been given the subscription since they last connected. */
  private told = new WeakSet<PhoneLink>();
  private waiting: string[] = [];
  private subscribing: Promise<void> = Promise.resolve();

  constructor(private readonly machines: Machines) {
    machines.subscribe(() => this.update());
    document.addEventListener('visibilitychange', () => {
      if (this.isAllowed && !document.hidden) {
        void this.closeSettled();
      }
    });
    this.update();
  }

  get state(): PushState {
    if (!('serviceWorker' in navigator && 'PushManager' in window && 'Notification' in window)) {
      return { name: 'unsupported' };
    }

    if (Notification.permission !== 'granted') {
      return { name: Notification.permission === 'denied' ? 'blocked' : 'off' };
    }

    return this.failure === undefined ? { name: 'on' } : { name: 'failed', cause: this.failure };
  }

  /** One listener hears when `state` changes. */
  subscribe(listener: () => void): void {
    this.onChange = listener;
  }

  /** Browsers ask for the permission only in answer to a tap. */
  async turnOn(): Promise<void> {
    await Notification.requestPermission();
    this.told = new WeakSet();
    this.update();
    this.onChange();
  }

  private get isAllowed(): boolean {
    return this.state.name === 'on' || this.state.name === 'failed';
  }

  private update(): void {
    if (!this.isAllowed) {
      return;
    }

    const waiting = this.machines.links.flatMap(({ view }) => view.requests.map(({ id }) => id));

    // Not at every change: Chromium can lose a notification that is listed while it is being made.
    if (this.waiting.some((id) => !waiting.includes(id))) {
      void this.closeSettled();
    }

    this.waiting = waiting;

    for (const link of this.machines.links) {
      if (link.view.status !== 'connected') {
        this.told.delete(link);
      } else if (!this.told.has(link)) {
        this.told.add(link);
        this.subscribing = this.subscribing.then(() => this.tell(link));
        void this.closeSettled();
      }
    }
  }

  private async tell(link: PhoneLink): Promise<void> {
    try {
      await link.subscribeForPush(await subscriptionFor(link.pairing.relayUrl));
      this.failure = undefined;
    } catch (error) {
      this.failure = messageOf(error);
    }

    this.onChange();
  }

  private async closeSettled(): Promise<void> {
    const registration = await navigator.serviceWorker.ready;

    for (const notification of await registration.getNotifications()) {
      const subject: Subject | null = notification.data;

      if (!subject || isOver(this.machines.find(subject.pairingId), subject)) {
        notification.close();
      }
    }
  }
}
