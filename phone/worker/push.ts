import { type NotificationText, openPush, postAnswer } from '../../src/remote/notifications.ts';
import { readPairing } from '../../src/remote/phone-storage.ts';
import { say } from '../language.ts';
import {
  fragmentOf,
  newsNoticeOf,
  noticeOf,
  type Subject,
  tagOf,
  unsentNoticeOf,
} from '../notifications/notice.ts';
import { HOME } from '../route.ts';
import { storage } from '../storage.ts';

declare const self: ServiceWorkerGlobalScope;

const PICTURES = { icon: 'icon-192.png', badge: 'badge.png' };
const APPROVE = { action: 'approve', title: say('Approve') };
const REVIEW = { action: 'open', title: say('Review') };
const DENY = { action: 'deny', title: say('Deny') };

function show(
  subject: Extract<Subject, { request: unknown }>,
  { title, body, approvable }: NotificationText,
): Promise<void> {
  const options = {
    ...PICTURES,
    body,
    tag: tagOf(subject.pairingId, subject.request.id),
    data: subject,
    dir: 'ltr' as const,
    requireInteraction: true,
    actions: [approvable ? APPROVE : REVIEW, DENY],
  };

  return self.registration.showNotification(title, options);
}

/** Safari ends the subscription of an app whose pushes show nothing, so a silent one is shown and closed. */
async function dismiss(tag: string): Promise<void> {
  await self.registration.showNotification(say('Request closed'), { ...PICTURES, tag, silent: true });

  for (const notification of await self.registration.getNotifications({ tag })) {
    notification.close();
  }
}

export async function onPush(text: string): Promise<void> {
  const opened = await openPush(storage, text);

  if (!opened) {
    return;
  }

  const { pairing, payload } = opened;

  if (payload.type === 'request') {
    await show({ pairingId: pairing.id, request: payload.request }, noticeOf(payload.request));
  } else if (payload.type === 'news') {
    const { title, body } = newsNoticeOf(payload);
    const data: Subject = { pairingId: pairing.id, news: payload };

    await self.registration.showNotification(title, {
      ...PICTURES,
      body,
      data,
      tag: tagOf(pairing.id, payload.id),
    });
  } else {
    await dismiss(tagOf(pairing.id, payload.requestId));
  }
}

async function openApp(fragment: string): Promise<void> {
  const [page] = await self.clients.matchAll({ type: 'window' });

  if (page) {
    page.postMessage(fragment);
    await page.focus();
  } else {
    await self.clients.openWindow(self.registration.scope + fragment);
  }
}

export async function onClick({ notification, action }: NotificationEvent): Promise<void> {
  const subject: Subject | null = notification.data;

  notification.close();

  if (!subject || 'news' in subject) {
    return openApp(subject ? fragmentOf(subject) : HOME);
  }

  const { pairingId, request } = subject;

  if (action !== 'deny' && !(action === 'approve' && noticeOf(request).approvable)) {
    return openApp(fragmentOf(subject));
  }

  const pairing = await readPairing(storage, pairingId);

  if (pairing && !(await postAnswer(pairing, request, action).catch(() => false))) {
    await show(subject, unsentNoticeOf(request));
  }
}
