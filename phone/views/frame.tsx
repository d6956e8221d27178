/** Parts that several screens share. */
import type { JSX } from 'preact';
import type { PhoneView } from '../../src/remote/phone.ts';
import type { Machines } from '../machines.ts';
import type { Shell } from '../native.ts';
import { HOME, requestFragment } from '../route.ts';
import { visibleLine } from '../text/visible.ts';
import { Icon } from './icon.tsx';

export function BackLink(): JSX.Element {
  return (
    <a class="icon" href={HOME}>
      <Icon name="back" label="All chats" />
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
    return machineOnline ? 'Online' : 'Offline';
  }

  return status === 'unpaired' ? 'No longer paired' : 'Connecting to the relay…';
}

/** Leads to the first request that is not in the chat on show. */
export function WaitingBanner({
  machines,
  except,
}: {
  machines: Machines;
  except?: string;
}): JSX.Element | null {
  const [first] = machines.links.flatMap(({ pairing, view }) =>
    view.requests.filter(({ chatId }) => chatId !== except).map((request) => ({ pairing, request })),
  );

  return first ? (
    <a class="banner waiting one-line" href={requestFragment(first.pairing.id, first.request)}>
      Waiting for you: {visibleLine(first.request.chatName)}
    </a>
  ) : null;
}

export function RelayAddress({ shell }: { shell?: Shell }): JSX.Element {
  return (
    <footer class="row">
      <p class="muted grow">Relay: {location.host}</p>
      {shell && (
        <button type="button" class="small" onClick={() => shell.changeRelay()}>
          Change relay
        </button>
      )}
    </footer>
  );
}
