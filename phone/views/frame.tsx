/** Parts that several screens share. */
import type { JSX } from 'preact';
import type { PhoneView } from '../../src/remote/phone/view.ts';
import { say } from '../language.ts';
import type { Machines } from '../machines.ts';
import type { Shell } from '../native.ts';
import { HOME, requestFragment } from '../route.ts';
import { visibleLine } from '../text/visible.ts';
import { Icon } from './icon.tsx';

export function BackLink(): JSX.Element {
  return (
    <a class="icon" href={HOME}>
      <Icon name="back" label={say('All chats')} />
    </a>
  );
}

export function Logo({ size }: { size: number }): JSX.Element {
  return <img src="icon.svg" alt="" width={size} height={size} />;
}

export function Problem({ text }: { text?: string }): JSX.Element | null {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

export function connectionOf({ status, machineOnline }: PhoneView): string {
  if (status === 'connected') {
    return machineOnline ? say('Online') : say('Offline');
  }

  return status === 'unpaired' ? say('No longer paired') : say('Connecting to the relay…');
}

/** Leads to the first question that is not in the chat on show. */
export function WaitingBanner({
  machines,
  except,
}: {
  machines: Machines;
  except?: string;
}): JSX.Element | null {
  const [first] = machines.links.flatMap(({ pairing, view }) =>
    view.chats
      .filter(({ id }) => id !== except)
      .flatMap(({ id: chatId, state }) =>
        state.questions.map(({ id }) => ({
          href: requestFragment(pairing.id, { chatId, id }),
          path: state.status.workspace,
        })),
      ),
  );

  return first ? (
    <a class="banner waiting" href={first.href}>
      <span>{say('Waiting for you')}:</span> <Path path={first.path} />
    </a>
  ) : null;
}

/** One that is too long loses its start, since its end tells it from others. */
export function Path({ path }: { path: string }): JSX.Element {
  return (
    <span class="path one-line">
      <bdi dir="ltr">{visibleLine(path)}</bdi>
    </span>
  );
}

export function FarewellNote({ machines }: { machines: Machines }): JSX.Element | null {
  return machines.owesFarewell ? (
    <p class="card muted" role="status">
      {say(
        'Erased from this phone, but the computer has not been told: the relay is out of reach. This app tells it as soon as it can.',
      )}
    </p>
  ) : null;
}

export function RelayAddress({ shell }: { shell?: Shell }): JSX.Element {
  return (
    <footer class="row">
      <p class="muted grow">{say('Relay: {0}', location.host)}</p>
      {shell && (
        <button type="button" class="small" onClick={() => shell.changeRelay()}>
          {say('Change relay')}
        </button>
      )}
    </footer>
  );
}
