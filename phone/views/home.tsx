import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../src/protocol/errors.ts';
import type { FeedChat } from '../../src/remote/feed.ts';
import type { PhoneLink } from '../../src/remote/phone.ts';
import type { Machines } from '../machines.ts';
import type { Shell } from '../native.ts';
import type { PushState, WebPush } from '../notifications/web-push.ts';
import { ADD_MACHINE, chatFragment } from '../route.ts';
import { visibleLine, visibleProse } from '../text/visible.ts';
import { connectionOf, Logo, Problem, RelayAddress, WaitingBanner } from './frame.tsx';
import { Icon } from './icon.tsx';

export interface AppParts {
  machines: Machines;
  /** The app has one of these two. */
  shell?: Shell;
  push?: WebPush;
}

const PUSH_ADVICE: Record<Exclude<PushState['name'], 'on'>, string> = {
  off: 'Hear of requests while this app is closed.',
  blocked: "Notifications are blocked. Allow them in the browser's settings for this site.",
  unsupported:
    'No notifications here. On an iPhone, tap Share and Add to Home Screen, then pair in that app.',
  failed: 'Notifications could not be set up.',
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
          Turn on notifications
        </button>
      )}
    </section>
  );
}

function ChatRow({ link, chat }: { link: PhoneLink; chat: FeedChat }): JSX.Element {
  const waiting = link.view.requests.filter(({ chatId }) => chatId === chat.id).length;
  const activity = chat.turnId ? 'Working' : 'Idle';

  return (
    <a class="card row" href={chatFragment(link.pairing.id, chat.id)}>
      <div class="grow">
        <p class="one-line">
          <strong>{visibleProse(chat.title ?? chat.folder)}</strong>
        </p>
        <p class="muted one-line">{visibleLine(`${chat.folder} · ${chat.model}`)}</p>
      </div>
      {waiting > 0 ? (
        <span class="count">{waiting} waiting</span>
      ) : (
        <span class="muted">{chat.open ? activity : 'Closed'}</span>
      )}
    </a>
  );
}

function MachineSection({ machines, link }: { machines: Machines; link: PhoneLink }): JSX.Element {
  const [isConfirming, setConfirming] = useState(false);
  const [problem, setProblem] = useState<string>();
  const { view } = link;
  const name = visibleLine(link.pairing.peerName);
  const isUnpaired = view.status === 'unpaired';
  const isOnline = view.status === 'connected' && view.machineOnline;
  const chats = view.chats.toReversed().toSorted((one, other) => Number(other.open) - Number(one.open));

  function unpair(): void {
    machines.unpair(link).catch((error: unknown) => setProblem(messageOf(error)));
  }

  return (
    <section class="machine" aria-label={name}>
      <div class="row">
        <div class="grow">
          <h2 class="one-line">{name}</h2>
          <p class={`muted state ${isOnline ? 'online' : ''}`}>{connectionOf(view)}</p>
        </div>
        {!isConfirming && (
          <button type="button" class="small" onClick={isUnpaired ? unpair : () => setConfirming(true)}>
            {isUnpaired ? 'Remove' : 'Unpair'}
          </button>
        )}
      </div>
      {isConfirming && (
        <div class="card">
          <p>Erase this computer's keys and chats from the phone?</p>
          <div class="choices">
            <button type="button" onClick={() => setConfirming(false)}>
              Keep
            </button>
            <button type="button" class="danger" onClick={unpair}>
              Erase
            </button>
          </div>
        </div>
      )}
      <Problem text={problem} />
      {!isUnpaired && chats.map((chat) => <ChatRow key={chat.id} link={link} chat={chat} />)}
      {!isUnpaired && chats.length === 0 && <p class="card muted">Chats appear here when Banana starts.</p>}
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
            <Icon name="add" label="Pair another computer" />
          </a>
        </div>
        <WaitingBanner machines={machines} />
      </header>
      <main>
        {machines.links.map((link) => (
          <MachineSection key={link.pairing.id} machines={machines} link={link} />
        ))}
        {push && <PushCard push={push} />}
        <RelayAddress shell={shell} />
      </main>
    </>
  );
}
