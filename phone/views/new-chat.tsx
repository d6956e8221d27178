import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { PhoneLink } from '../../src/remote/phone/link.ts';
import { say } from '../language.ts';
import { chatFragment } from '../route.ts';
import { visibleLine } from '../text/visible.ts';
import { BackLink, connectionOf, Path, Problem } from './frame.tsx';
import { Icon } from './icon.tsx';
import { useAsking } from './sending.ts';

export function NewChatScreen({ link }: { link: PhoneLink }): JSX.Element {
  const { view, pairing } = link;
  const [folders, setFolders] = useState<string[]>();
  const { isBusy, problem, run } = useAsking();

  useEffect(() => {
    if (view.canStart) {
      void run(async () => setFolders(await link.folders()));
    }
  }, [view.canStart]);

  function start(folder: string): void {
    void run(async () => {
      const from = location.hash;
      const chatId = await link.start(folder);

      if (location.hash === from) {
        location.replace(chatFragment(pairing.id, chatId));
      }
    });
  }

  return (
    <>
      <header class="top">
        <div class="bar">
          <BackLink />
          <div class="grow">
            <h1>{say('New chat')}</h1>
            <p class="muted one-line">{visibleLine(pairing.peerName)}</p>
          </div>
        </div>
        {view.status !== 'connected' && <p class="banner">{connectionOf(view)}</p>}
      </header>
      <main>
        <Problem text={problem} />
        {!view.canStart && view.status === 'connected' && (
          <p class="card">{say('To start chats from here, keep "banana remote" running on the computer.')}</p>
        )}
        {view.canStart && folders && (
          <>
            <p class="muted">{say('Choose a folder that you have worked in.')}</p>
            <div class="list">
              {folders.map((folder) => (
                <button
                  key={folder}
                  type="button"
                  class="row"
                  disabled={isBusy}
                  onClick={() => start(folder)}
                >
                  <Icon name="folder" />
                  <Path path={folder} />
                </button>
              ))}
              {folders.length === 0 && (
                <p class="muted">{say('None yet. Start a chat on the computer first.')}</p>
              )}
            </div>
          </>
        )}
        {isBusy && (
          <p class="muted note">
            <Icon name="running" /> {say('Waiting for the computer…')}
          </p>
        )}
      </main>
    </>
  );
}
