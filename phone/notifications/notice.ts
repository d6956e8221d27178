/** Requests and news as notifications, whether the service worker or the Android shell shows them. */
import { type NotificationText, notificationOf } from '../../src/remote/notifications.ts';
import type { ApprovalRequest, PushPayload } from '../../src/remote/payloads.ts';
import { actionName, say } from '../language.ts';
import { chatFragment, requestFragment } from '../route.ts';
import { visibleCode, visibleProse } from '../text/visible.ts';

/** The system lays these out from the right, and moves the punctuation between them. */
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** A chat asks what no button can answer, or its turn has ended. */
export type News = Omit<Extract<PushPayload, { type: 'news' }>, 'type'>;

/** What a notification stands for. An answer is bound to this copy of the request. */
export type Subject = { pairingId: string } & ({ request: ApprovalRequest } | { news: News });

export function tagOf(pairingId: string, id: string): string {
  return `${pairingId}:${id}`;
}

/** The screen that a tap opens. */
export function fragmentOf(subject: Subject): string {
  return 'request' in subject
    ? requestFragment(subject.pairingId, subject.request)
    : chatFragment(subject.pairingId, subject.news.chatId);
}

export function noticeOf(request: ApprovalRequest): NotificationText {
  const action = { ...request.action, title: actionName(request.action.title) };
  const { title, body, approvable } = notificationOf({ ...request, action });
  const visible = visibleCode(body);

  return { title, body: visible, approvable: approvable && visible === body && !RIGHT_TO_LEFT.test(body) };
}

export function unsentNoticeOf(request: ApprovalRequest): NotificationText {
  const notice = noticeOf(request);

  return { ...notice, title: `${say('Answer not delivered')} · ${notice.title}` };
}

export function newsNoticeOf({ about, chatName, text }: News): { title: string; body: string } {
  const heading = { question: say('Needs you'), done: say('Finished'), failed: say('Failed') }[about];

  return { title: visibleProse(`${heading} · ${chatName}`), body: visibleProse(text) };
}
