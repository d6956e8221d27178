import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { FeedChat } from '../../src/remote/feed.ts';
import type { PhoneLink } from '../../src/remote/phone.ts';
import type { Machines } from '../machines.ts';
import type { ChatRoute } from '../route.ts';
import { visibleLine, visibleProse } from '../text/visible.ts';
import { Entry } from './entry.tsx';
import { BackLink, connectionOf, Problem, WaitingBanner } from './frame.tsx';
import { RequestCard } from './request.tsx';
import { useSending } from './sending.ts';

const NEAR_END_PIXELS = 120;

interface Props {
  machines: Machines;
  link: PhoneLink;
  route: ChatRoute;
}

/** A request is read from its top, however long it is. */
function showLatest(): void {
  const request = document.querySelector('.request');

  if (request) {
    request.scrollIntoView();
  } else {
    scrollTo(0, document.documentElement.scrollHeight);
  }
}

/** Keeps the latest in sight as `news` changes, unless the user has scrolled back. Returns whether it does. */
function useFollowing(news: unknown[]): boolean {
  const [isFollowing, setFollowing] = useState(true);

  useLayoutEffect(() => {
    function onScroll(): void {
      const latest = document.querySelector('.request')?.getBoundingClientRect().top;
      const end = document.body.getBoundingClientRect().bottom - NEAR_END_PIXELS;

      setFollowing((latest ?? end) <= innerHeight);
    }

    addEventListener('scroll', onScroll, { passive: true });

    return (): void => {
      removeEventListener('scroll', onScroll);
      scrollTo(0, 0);
    };
  }, []);

  useLayoutEffect(() => {
    if (isFollowing) {
      showLatest();
    }
  }, news);

  return isFollowing;
}

function StopButton({ link, chat }: { link: PhoneLink; chat: FeedChat }): JSX.Element {
  const { isSending, problem, send } = useSending();

  return (
    <>
      <button type="button" class="small danger" disabled={isSending} onClick={() => send(link.stop(chat))}>
        Stop
      </button>
      <Problem text={problem} />
    </>
  );
}

export function ChatScreen({ machines, link, route }: Props): JSX.Element {
  const { view } = link;
  const chat = view.chats.find(({ id }) => id === route.chatId);
  const requests = view.requests.filter(({ chatId }) => chatId === route.chatId);
  const request = requests.find(({ id }) => id === route.requestId) ?? requests[0];

  const entries = view.entries.filter(
    (entry) =>
      entry.chatId === route.chatId &&
      !(entry.kind === 'call' && entry.state === 'started' && entry.callId === request?.callId),
  );

  const isFollowing = useFollowing([request?.id ?? entries.at(-1)]);
  const isConnected = view.status === 'connected';
  const hasGap = view.missedAt !== undefined && view.missedAt >= (entries[0]?.at ?? 0);

  return (
    <>
      <header class="top">
        <div class="bar">
          <BackLink />
          <div class="grow">
            <h1 class="one-line">{visibleProse(chat?.title ?? chat?.folder ?? 'Chat')}</h1>
            <p class={`muted one-line state ${isConnected && chat?.open ? 'online' : ''}`}>
              {visibleLine([link.pairing.peerName, chat?.folder].filter(Boolean).join(' · '))}
            </p>
          </div>
          {chat?.turnId && <StopButton key={chat.turnId} link={link} chat={chat} />}
        </div>
        {!isConnected && <p class="banner">{connectionOf(view)}</p>}
        {request && !isFollowing ? (
          <button type="button" class="banner waiting" onClick={showLatest}>
            A request is waiting below
          </button>
        ) : (
          <WaitingBanner machines={machines} except={route.chatId} />
        )}
      </header>
      <main>
        {hasGap && (
          <p class="muted note">Some messages did not reach this phone. The terminal has them all.</p>
        )}
        {entries.map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
        {request && (
          <RequestCard key={request.id} link={link} request={request} others={requests.length - 1} />
        )}
        {!request && isConnected && chat?.turnId && <p class="muted note">Working…</p>}
        {isConnected && !chat?.open && (
          <p class="muted note">This chat is closed, or its computer is offline.</p>
        )}
        {chat?.open && !chat.turnId && entries.length === 0 && (
          <p class="muted note">Replies and tool calls appear here. Your prompts stay on the computer.</p>
        )}
      </main>
    </>
  );
}
