import { type NotificationText, openPush, postAnswer } from '../../src/remote/notifications.ts';
import { readPairing } from '../../src/remote/phone-storage.ts';
import { noticeOf, type Subject, tagOf, unsentNoticeOf } from '../notifications/notice.ts';
import { HOME, requestFragment } from '../route.ts';
import { storage } from '../storage.ts';

declare const self: ServiceWorkerGlobalScope;

const PICTURES = { icon: 'icon-192.png', badge: 'badge.png' };
const APPROVE = { action: 'approve', title: 'Approve' };
const REVIEW = { action: 'open', title: 'Review' };
const DENY = { action: 'deny', title: 'Deny' };

function show(subject: Subject, { title, body, approvable }: NotificationText): Promise<void> {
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
  await self.registration.showNotification('Request closed', { ...PICTURES, tag, silent: true });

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
  } else if (payload.type === 'closed') {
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

  if (!subject) {
    return openApp(HOME);
  }

  const { pairingId, request } = subject;

  if (action !== 'deny' && !(action === 'approve' && noticeOf(request).approvable)) {
    return openApp(requestFragment(pairingId, request));
  }

  const pairing = await readPairing(storage, pairingId);

  if (pairing && !(await postAnswer(pairing, request, action).catch(() => false))) {
    await show(subject, unsentNoticeOf(request));
  }
}
