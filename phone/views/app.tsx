import type { JSX } from 'preact';
import { useLayoutEffect, useReducer, useState } from 'preact/hooks';
import { ADD_MACHINE, chatRouteOf, newChatRouteOf } from '../route.ts';
import { ChatScreen } from './chat/screen.tsx';
import { type AppParts, HomeScreen } from './home.tsx';
import { NewChatScreen } from './new-chat.tsx';
import { PairingScreen } from './pairing.tsx';

interface Place {
  fragment: string;
  /** The link from a QR code. */
  link?: string;
}

/** A pairing link holds a secret, so it is taken out of the address bar and the history. */
function takePlace(): Place {
  if (!location.hash.startsWith('#pair=')) {
    return { fragment: location.hash };
  }

  const link = location.href;

  history.replaceState(null, '', ADD_MACHINE);

  return { fragment: ADD_MACHINE, link };
}

export function App(parts: AppParts): JSX.Element {
  const { machines, shell, push } = parts;
  const [{ fragment, link }, setPlace] = useState(takePlace);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);

  useLayoutEffect(() => {
    addEventListener('hashchange', () => setPlace(takePlace()));
    machines.subscribe(redraw);
    push?.subscribe(redraw);
  }, []);

  const route = chatRouteOf(fragment);
  const routed = route && machines.find(route.pairingId);

  if (routed && routed.view.status !== 'unpaired') {
    return <ChatScreen key={fragment} machines={machines} link={routed} route={route} />;
  }

  const starting = machines.find(newChatRouteOf(fragment) ?? '');

  if (starting) {
    return <NewChatScreen link={starting} />;
  }

  if (fragment === ADD_MACHINE || machines.links.length === 0) {
    return <PairingScreen key={link} machines={machines} shell={shell} link={link} />;
  }

  return <HomeScreen {...parts} />;
}
