/** Keeps the Android shell's notifications in step with what waits, and with the turns that have ended unseen. */
import { cutAt } from '../../src/platform/cut.ts';
import { textOf } from '../../src/protocol/messages.ts';
import type { NotificationText } from '../../src/remote/notifications.ts';
import type { PhoneChat } from '../../src/remote/phone/view.ts';
import { nameOf } from '../../src/remote/requests.ts';
import type { Machines } from '../machines.ts';
import { joinShell, type Shell, type Tap } from '../native.ts';
import { chatRouteOf } from '../route.ts';
import {
  fragmentOf,
  type News,
  newsNoticeOf,
  noticeOf,
  type Subject,
  tagOf,
  unsentNoticeOf,
} from './notice.ts';

/** The shell shows 20 notifications at most, and these must not crowd out a request. */
const MAX_ENDINGS = 4;
const ENDING_CHARACTERS = 240;

function questionsOf({ id: chatId, state }: PhoneChat): News[] {
  return state.questions.flatMap((question) =>
    question.kind === 'approve'
      ? []
      : { id: question.id, chatId, chatName: nameOf(state.status), about: 'question', text: question.title },
  );
}

/** A turn's end comes without its text, which the phone has already. */
function lastReplyOf(entries: PhoneChat['entries']): string {
  const { event } = entries.findLast((entry) => entry.event.type === 'message') ?? {};

  return event?.type === 'message' && event.message.role === 'assistant' ? textOf(event.message) : '';
}

/** The end of the chat's latest turn, if the computer calls that news and it came after `seenAt`. */
function endingOf({ id: chatId, state, entries }: PhoneChat, seenAt: number): News[] {
  const { event, isNews, at = 0 } = entries.findLast((entry) => entry.event.type === 'turn_end') ?? {};

  if (
    event?.type !== 'turn_end' ||
    event.result.outcome === 'interrupted' ||
    !isNews ||
    state.isInTurn ||
    at <= seenAt
  ) {
    return [];
  }

  const { result } = event;
  const text = cutAt(
    result.outcome === 'done' ? lastReplyOf(entries) : result.failure.message,
    ENDING_CHARACTERS,
  );

  return [{ id: `${chatId}:${at}`, chatId, chatName: nameOf(state.status), about: result.outcome, text }];
}

/** Undefined in a browser. */
export function notifyThroughShell(machines: Machines): Shell | undefined {
  const shown = new Map<string, Subject>();
  /** By chat and by the computer's clock, how far the user has seen it, or an earlier page announced it. */
  const seenAt = new Map<string, number>();
  const shell = joinShell({ onTap: (id, tap) => void onTap(id, tap) });

  function show(id: string, { title, body, approvable }: NotificationText): void {
    shell?.showRequest(id, title, body, approvable);
  }

  async function onTap(id: string, tap: Tap): Promise<void> {
    const subject = shown.get(id);

    if (!subject) {
      return;
    }

    if (
      'request' in subject &&
      (tap === 'deny' || (tap === 'approve' && noticeOf(subject.request).approvable))
    ) {
      const answering = machines.find(subject.pairingId)?.answer(subject.request, tap);

      if (!(await answering?.catch(() => false)) && shown.has(id)) {
        show(id, unsentNoticeOf(subject.request));
      }
    } else {
      location.hash = fragmentOf(subject);
    }
  }

  function subjects(): Subject[] {
    // The shell's page is never hidden, so only its focus tells that the user is looking.
    const watched = document.hasFocus() ? chatRouteOf(location.hash)?.chatId : undefined;
    const chats = machines.links.flatMap(({ pairing, view }) =>
      view.chats.map((chat) => ({ pairingId: pairing.id, chat })),
    );

    for (const { chat } of chats) {
      const isFromStorage = !seenAt.has(chat.id) && chat.presence !== 'open';

      if (isFromStorage || chat.id === watched) {
        seenAt.set(chat.id, Math.max(0, ...chat.entries.map(({ at = 0 }) => at)));
      } else if (!seenAt.has(chat.id)) {
        seenAt.set(chat.id, 0);
      }
    }

    return [
      ...machines.links.flatMap(({ pairing, view }) =>
        view.requests.map((request) => ({ pairingId: pairing.id, request })),
      ),
      ...chats.flatMap(({ pairingId, chat }) => questionsOf(chat).map((news) => ({ pairingId, news }))),
      ...chats
        .flatMap(({ pairingId, chat }) =>
          endingOf(chat, seenAt.get(chat.id) ?? 0).map((news) => ({ pairingId, news })),
        )
        .slice(-MAX_ENDINGS),
    ];
  }

  function update(): void {
    const due = new Map(
      subjects().map((subject) => [
        tagOf(subject.pairingId, 'request' in subject ? subject.request.id : subject.news.id),
        subject,
      ]),
    );

    for (const [id, subject] of shown) {
      if (!due.has(id)) {
        shown.delete(id);
        shell?.closeRequest(id);

        // An ending that newer ones have pushed out must not come back when they go.
        if ('news' in subject && subject.news.about !== 'question') {
          seenAt.set(subject.news.chatId, Number(subject.news.id.split(':').at(-1)));
        }
      }
    }

    for (const [id, subject] of [...due].filter(([tag]) => !shown.has(tag))) {
      shown.set(id, subject);

      if ('request' in subject) {
        show(id, noticeOf(subject.request));
      } else {
        const { title, body } = newsNoticeOf(subject.news);

        shell?.showNews?.(id, title, body);
      }
    }
  }

  if (shell) {
    machines.subscribe(update);
    addEventListener('hashchange', update);
    addEventListener('focus', update);
  }

  return shell;
}
