/** A request as a notification, whether the service worker or the Android shell shows it. */
import { type NotificationText, notificationOf } from '../../src/remote/notifications.ts';
import type { ApprovalRequest } from '../../src/remote/payloads.ts';
import { visibleCode } from '../text/visible.ts';

/** The system lays these out from the right, and moves the punctuation between them. */
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** What a notification stands for. An answer is bound to this copy of the request. */
export interface Subject {
  pairingId: string;
  request: ApprovalRequest;
}

export function tagOf(pairingId: string, requestId: string): string {
  return `${pairingId}:${requestId}`;
}

export function noticeOf(request: ApprovalRequest): NotificationText {
  const { title, body, approvable } = notificationOf(request);
  const visible = visibleCode(body);

  return { title, body: visible, approvable: approvable && visible === body && !RIGHT_TO_LEFT.test(body) };
}

export function unsentNoticeOf(request: ApprovalRequest): NotificationText {
  const notice = noticeOf(request);

  return { ...notice, title: `Answer not delivered · ${notice.title}` };
}
