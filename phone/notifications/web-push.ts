/** The page's part in Web Push: it subscribes, and clears notifications whose closing push is late or lost. */
import { fetchPushKey } from '../../src/remote/notifications.ts';
import type { PhoneLink } from '../../src/remote/phone/link.ts';
import { type Subscription, subscriptionSchema } from '../../src/remote/wire.ts';
import { explain } from '../language.ts';
import type { Machines } from '../machines.ts';
import { chatRouteOf } from '../route.ts';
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

function waitingOn({ view }: PhoneLink): string[] {
  return view.chats.flatMap(({ state }) => state.questions.map(({ id }) => id));
}

function isOver(link: PhoneLink | undefined, subject: Subject): boolean {
  // Another tab may have made the pairing.
  if (!link) {
    return !document.hidden;
  }

  const { status, chats } = link.view;
  const { id, chatId } = 'request' in subject ? subject.request : subject.news;

  if (status === 'unpaired') {
    return true;
  }

  if ('news' in subject && subject.news.about !== 'question') {
    return !document.hidden && chatRouteOf(location.hash)?.chatId === chatId;
  }

  if (status === 'connecting' || waitingOn(link).includes(id)) {
    return false;
  }

  const callId = 'request' in subject ? subject.request.callId : undefined;
  const hasResult = chats
    .find((chat) => chat.id === chatId)
    ?.entries.some(
      ({ event }) =>
        event.type === 'message' && event.message.role === 'tool' && event.message.callId === callId,
    );

  // A push can overtake the socket. Unless the user is looking at the app, wait for word of the outcome.
  return !document.hidden || hasResult === true;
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
    document.addEventListener('visibilitychange', () => this.closeSeen());
    addEventListener('hashchange', () => this.closeSeen());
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

  private closeSeen(): void {
    if (this.isAllowed && !document.hidden) {
      void this.closeSettled();
    }
  }

  private update(): void {
    if (!this.isAllowed) {
      return;
    }

    const waiting = this.machines.links.flatMap(waitingOn);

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
      this.failure = explain(error);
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
