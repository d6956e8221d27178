import { render } from 'preact';
import { messageOf } from '../src/protocol/errors.ts';
import { Machines } from './machines.ts';
import { notifyThroughShell } from './notifications/shell.ts';
import { WebPush } from './notifications/web-push.ts';
import { App } from './views/app.tsx';

function startWorker(): void {
  // The app works without one, though not offline, and with no Web Push.
  navigator.serviceWorker?.register('service-worker.js').catch(() => undefined);

  // After a tap on a notification, the worker names the screen to show.
  navigator.serviceWorker?.addEventListener('message', ({ data }) => {
    location.hash = String(data);
  });
}

async function start(): Promise<void> {
  if (!isSecureContext) {
    throw new Error("Open the relay's https:// address. Browsers offer no encryption to other pages.");
  }

  const machines = new Machines();
  const shell = notifyThroughShell(machines);

  await machines.load();
  startWorker();
  addEventListener('online', () => machines.reconnect());
  document.addEventListener('visibilitychange', () => machines.reconnect());

  render(
    <App machines={machines} shell={shell} push={shell ? undefined : new WebPush(machines)} />,
    document.body,
  );
}

start().catch((error: unknown) => {
  render(
    <main>
      <p class="problem" role="alert">
        Banana cannot start. {messageOf(error)}
      </p>
    </main>,
    document.body,
  );
});
