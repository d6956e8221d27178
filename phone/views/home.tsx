import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { PhoneLink } from '../../src/remote/phone/link.ts';
import type { PhoneChat } from '../../src/remote/phone/view.ts';
import { say } from '../language.ts';
import type { Machines } from '../machines.ts';
import type { Shell } from '../native.ts';
import type { PushState, WebPush } from '../notifications/web-push.ts';
import { ADD_MACHINE, chatFragment, newChatFragment } from '../route.ts';
import { timeInWords } from '../text/time.ts';
import { visibleLine, visibleProse } from '../text/visible.ts';
import { connectionOf, FarewellNote, Logo, Path, Problem, RelayAddress } from './frame.tsx';
import { Icon } from './icon.tsx';
import { useAsking } from './sending.ts';

/** Any more are behind a button. */
const LISTED_CLOSED_CHATS = 4;

export interface AppParts {
  machines: Machines;
  /** The app has one of these two. */
  shell?: Shell;
  push?: WebPush;
}

const PUSH_ADVICE: Record<Exclude<PushState['name'], 'on'>, string> = {
  off: say('Hear when a chat needs you or has finished, while this app is closed.'),
  blocked: say("Notifications are blocked. Allow them in the browser's settings for this site."),
  unsupported: say(
    'No notifications here. On an iPhone, tap Share and Add to Home Screen, then pair in that app.',
  ),
  failed: say('Notifications could not be set up.'),
};

function PushCard({ push }: { push: WebPush }): JSX.Element | null {
  const { state } = push;

  return state.name === 'on' ? null : (
    <section class="card">
      <p class="muted">
        {PUSH_ADVICE[state.name]} {state.name === 'failed' && state.cause}
      </p>
      {(state.name === 'off' || state.name === 'failed') && (
        <button type="button" onClick={() => push.turnOn()}>
          {say('Turn on notifications')}
        </button>
      )}
    </section>
  );
}

function activityOf({ presence, state }: PhoneChat): string {
  const open = state.isInTurn ? say('Working') : say('Idle');

  return { open, closed: say('Closed'), offline: say('Offline'), unknown: say('Unknown') }[presence];
}

function ChatRow({ link, chat }: { link: PhoneLink; chat: PhoneChat }): JSX.Element {
  const { status, questions, isInTurn } = chat.state;
  const unsent = link.view.unsent.filter(
    ({ chatId, state }) => chatId === chat.id && state !== 'waiting',
  ).length;

  return (
    <a class={`chat ${chat.presence}`} href={chatFragment(link.pairing.id, chat.id)}>
      <strong class="one-line">{visibleProse(status.title ?? say('Untitled chat'))}</strong>
      {questions.length > 0 ? (
        <span class="count">{say('{0} waiting', questions.length)}</span>
      ) : (
        <span class={`muted activity ${isInTurn ? 'busy' : ''}`}>
          {isInTurn && <Icon name="running" />}
          {activityOf(chat)}
        </span>
      )}
      <Path path={status.workspace} />
      {unsent > 0 ? (
        <span class="bad">{say('{0} unsent', unsent)}</span>
      ) : (
        <time>{timeInWords(chat.updatedAt)}</time>
      )}
    </a>
  );
}

/** Those that wait come first and the closed ones last. Chats that work side by side keep their places. */
function ChatList({ link }: { link: PhoneLink }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const lastTurnAt = ({ entries, updatedAt }: PhoneChat): number =>
    entries.findLast(({ event }) => event.type === 'turn_end')?.at ?? entries[0]?.at ?? updatedAt;
  const chats = link.view.chats.toSorted(
    (one, other) =>
      Math.sign(other.state.questions.length) - Math.sign(one.state.questions.length) ||
      Number(other.presence === 'open') - Number(one.presence === 'open') ||
      lastTurnAt(other) - lastTurnAt(one),
  );
  const closed = chats.filter(({ presence }) => presence === 'closed');
  const listed = [
    ...chats.filter(({ presence }) => presence !== 'closed'),
    ...(showsAll ? closed : closed.slice(0, LISTED_CLOSED_CHATS)),
  ];

  return (
    <div class="list">
      {listed.map((chat) => (
        <ChatRow key={chat.id} link={link} chat={chat} />
      ))}
      {listed.length < chats.length && (
        <button type="button" class="muted" onClick={() => setShowsAll(true)}>
          {say('Show {0} more', chats.length - listed.length)}
        </button>
      )}
      {chats.length === 0 && <p class="muted">{say('Chats appear here when Banana starts.')}</p>}
    </div>
  );
}

function MachineSection({ machines, link }: { machines: Machines; link: PhoneLink }): JSX.Element {
  const [isConfirming, setConfirming] = useState(false);
  const { isBusy, problem, run } = useAsking();
  const { view } = link;
  const name = visibleLine(link.pairing.peerName);
  const isUnpaired = view.status === 'unpaired';
  const level = view.level && { approve: say('Approve only'), full: say('Full control') }[view.level];
  const unpair = (): Promise<void> => run(() => machines.unpair(link));

  return (
    <section class="machine" aria-label={name}>
      <div class="row">
        <div class="grow">
          <h2 class="one-line">{name}</h2>
          <p class={`muted state ${view.machineOnline ? 'online' : ''}`}>
            {[connectionOf(view), !isUnpaired && level].filter(Boolean).join(' · ')}
          </p>
        </div>
        {!isConfirming && (
          <button type="button" class="small quiet" onClick={isUnpaired ? unpair : () => setConfirming(true)}>
            {isUnpaired ? say('Remove') : say('Unpair')}
          </button>
        )}
      </div>
      {isConfirming && (
        <div class="card">
          <p>{say("Erase this computer's keys and chats from the phone?")}</p>
          <div class="choices">
            <button type="button" disabled={isBusy} onClick={() => setConfirming(false)}>
              {say('Keep')}
            </button>
            <button type="button" class="danger" disabled={isBusy} onClick={unpair}>
              {say('Erase')}
            </button>
          </div>
        </div>
      )}
      <Problem text={problem} />
      {!isUnpaired && <ChatList link={link} />}
      {!isUnpaired && view.level === 'full' && (
        <a class="button primary" href={newChatFragment(link.pairing.id)}>
          <Icon name="add" /> {say('New chat')}
        </a>
      )}
    </section>
  );
}

export function HomeScreen({ machines, shell, push }: AppParts): JSX.Element {
  return (
    <>
      <header class="top">
        <div class="bar">
          <Logo size={34} />
          <h1 class="grow">Banana</h1>
          <a class="icon" href={ADD_MACHINE}>
            <Icon name="add" label={say('Pair another computer')} />
          </a>
        </div>
      </header>
      <main>
        <FarewellNote machines={machines} />
        {machines.links.map((link) => (
          <MachineSection key={link.pairing.id} machines={machines} link={link} />
        ))}
        {push && <PushCard push={push} />}
        <RelayAddress shell={shell} />
      </main>
    </>
  );
}
