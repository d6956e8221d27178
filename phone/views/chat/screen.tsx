import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { PhoneLink } from '../../../src/remote/phone/link.ts';
import type { PhoneChat } from '../../../src/remote/phone/view.ts';
import { say } from '../../language.ts';
import type { Machines } from '../../machines.ts';
import type { ChatRoute } from '../../route.ts';
import { visibleProse } from '../../text/visible.ts';
import { BackLink, connectionOf, Path, Problem, WaitingBanner } from '../frame.tsx';
import { Icon } from '../icon.tsx';
import { useAsking, useSending } from '../sending.ts';
import { Composer, UnsentPrompt } from './composer.tsx';
import { Entries } from './entry.tsx';
import { useFollowing } from './following.ts';
import { QuestionCard } from './question.tsx';
import { RequestCard } from './request.tsx';
import { StatusLine } from './status.tsx';
import { Work } from './work.tsx';

interface OfChat {
  link: PhoneLink;
  chat: PhoneChat;
}

function StopButton({ link, chat }: OfChat): JSX.Element {
  const { isSending, problem, send } = useSending();

  return (
    <>
      <button type="button" class="small danger" disabled={isSending} onClick={() => send(link.stop(chat))}>
        {say('Stop')}
      </button>
      <Problem text={problem} />
    </>
  );
}

function Earlier({ link, chat }: OfChat): JSX.Element {
  const { isBusy, problem, run } = useAsking();

  return (
    <>
      <button
        type="button"
        class="small quiet"
        disabled={isBusy}
        onClick={() => run(() => link.loadEarlier(chat))}
      >
        {say('Show earlier messages')}
      </button>
      <Problem text={problem} />
    </>
  );
}

/** Why nothing is happening, where that is not plain. */
function noteOf({ link, chat }: OfChat): string | undefined {
  const needsStarter = chat.canControl && !link.view.canStart;

  switch (chat.presence) {
    case 'closed':
      return needsStarter
        ? say('This chat is closed. To reopen it from here, run "banana remote" on the computer.')
        : say('This chat is closed.');
    case 'offline':
      return say('This chat is out of reach: its computer is offline, or its process has ended.');
    case 'unknown':
      return say('What this chat is doing now is unknown.');
    case 'open':
      if (chat.entries.length > 0 || chat.state.isInTurn) {
        return undefined;
      }

      return chat.canControl
        ? say('Describe a task to begin.')
        : say('Replies and tool calls appear here. Your prompts stay on the computer.');
  }
}

export function ChatScreen({
  machines,
  link,
  route,
}: {
  machines: Machines;
  link: PhoneLink;
  route: ChatRoute;
}): JSX.Element {
  const { view } = link;
  const chat = view.chats.find(({ id }) => id === route.chatId);
  const questions = chat?.state.questions ?? [];
  const question = questions.find(({ id }) => id === route.requestId) ?? questions[0];
  const request = view.requests.find(({ id }) => id === question?.id);
  const isOpen = chat?.presence === 'open';
  const canReopen = chat?.canControl && view.canStart && !isOpen;
  const note = chat ? noteOf({ link, chat }) : say('This chat is not on this phone yet.');

  const { hasMoreBelow, showEnd } = useFollowing(chat?.entries[0]?.key, question?.id);
  const { isBusy, problem, run } = useAsking(isOpen && (chat.turnId ?? 'idle'));
  const [outcome, setOutcome] = useState<string>();

  useEffect(() => setOutcome(undefined), [chat?.turnId]);

  function reopen(): void {
    if (canReopen) {
      void run(() => link.start(chat.state.status.workspace, chat.id));
    }
  }

  function onSent(): void {
    showEnd();
    reopen();
  }

  const undo =
    chat?.canControl && isOpen && !chat.state.isInTurn && !isBusy
      ? (): void => {
          showEnd();
          void run(async () => setOutcome(await link.undo(chat)));
        }
      : undefined;

  return (
    <>
      <header class="top">
        <div class="bar">
          <BackLink />
          <div class="grow">
            <h1 class="one-line">{visibleProse(chat?.state.status.title ?? say('Untitled chat'))}</h1>
            <p class={`muted state ${isOpen ? 'online' : ''}`}>
              <Path
                path={[link.pairing.peerName, chat?.state.status.workspace].filter(Boolean).join(' · ')}
              />
            </p>
          </div>
          {chat?.turnId && <StopButton key={chat.turnId} link={link} chat={chat} />}
        </div>
        {view.status !== 'connected' && <p class="banner">{connectionOf(view)}</p>}
        <WaitingBanner machines={machines} except={route.chatId} />
      </header>
      <main class="conversation">
        {chat?.hasEarlier && <Earlier link={link} chat={chat} />}
        {chat && <Entries link={link} chat={chat} undo={undo} />}
        {chat?.lacks === 'events' && (
          <p class="muted note">
            {say('Some messages did not reach this phone. The terminal has them all.')}
          </p>
        )}
        {chat && <Work state={chat.state} />}
        {outcome && (
          <pre class="outcome" role="status">
            {visibleProse(outcome)}
          </pre>
        )}
        {view.unsent
          .filter(({ chatId }) => chatId === route.chatId)
          .map((message) => (
            <UnsentPrompt key={message.id} link={link} chat={chat} message={message} />
          ))}
        {chat && request && (
          <RequestCard key={request.id} link={link} request={request} takesReason={chat.canControl} />
        )}
        {chat && question && question.kind !== 'approve' && (
          <QuestionCard key={question.id} link={link} chat={chat} question={question} />
        )}
        {questions.length > 1 && <p class="muted note">{say('{0} more waiting', questions.length - 1)}</p>}
        {note && <p class="muted note">{note}</p>}
        {canReopen && (
          <button type="button" class="note" disabled={isBusy} onClick={reopen}>
            {say('Reopen')}
          </button>
        )}
        <Problem text={problem} />
      </main>
      <div class="bottom">
        {hasMoreBelow && (
          <button type="button" class={`jump ${question ? 'primary' : ''}`} onClick={showEnd}>
            <Icon name="down" label={question ? undefined : say('Go to the end')} />
            {question && say('Waiting for you')}
          </button>
        )}
        {chat?.canControl && (
          <div class="controls">
            <StatusLine chat={chat} undo={undo} setMode={(mode) => run(() => link.setMode(chat, mode))} />
            <Composer link={link} chat={chat} onSent={onSent} />
          </div>
        )}
      </div>
    </>
  );
}
