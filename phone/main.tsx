import { render } from 'preact';
import { explain, language, say } from './language.ts';
import { Machines } from './machines.ts';
import { notifyThroughShell } from './notifications/shell.ts';
import { WebPush } from './notifications/web-push.ts';
import { App } from './views/app.tsx';

const BRIEF_ABSENCE_MS = 10_000;

function startWorker(): void {
  // The app works without one, though not offline, and with no Web Push.
  navigator.serviceWorker?.register('service-worker.js').catch(() => undefined);

  // After a tap on a notification, the worker names the screen to show.
  navigator.serviceWorker?.addEventListener('message', ({ data }) => {
    location.hash = String(data);
  });
}

/** A hidden app may be ended without notice, and a suspended one's socket can be dead and still look connected. */
function followVisibility(machines: Machines): void {
  let hiddenAt = Date.now();

  addEventListener('online', () => machines.reconnect());
  document.addEventListener('visibilitychange', () => {
    if (document.hidden) {
      hiddenAt = Date.now();

      for (const link of machines.links) {
        link.saveNow();
      }
    } else {
      for (const link of machines.links) {
        if (Date.now() - hiddenAt > BRIEF_ABSENCE_MS || link.view.status === 'connecting') {
          link.reconnect();
        }
      }
    }
  });
}

async function start(): Promise<void> {
  document.documentElement.lang = language;

  if (!isSecureContext) {
    throw new Error(say("Open the relay's https:// address. Browsers offer no encryption to other pages."));
  }

  const machines = new Machines();
  const shell = notifyThroughShell(machines);

  await machines.load();
  startWorker();
  followVisibility(machines);

  render(
    <App machines={machines} shell={shell} push={shell ? undefined : new WebPush(machines)} />,
    document.body,
  );
}

start().catch((error: unknown) => {
  render(
    <main>
      <p class="problem" role="alert">
        {say('Banana cannot start. {0}', explain(error))}
      </p>
    </main>,
    document.body,
  );
});
