/** The service worker: requests as notifications while no page is open, and the app's files while offline. */
import { fetchOrRecall, isAppFile, storeAppFiles } from './offline.ts';
import { onClick, onPush } from './push.ts';

declare const self: ServiceWorkerGlobalScope;

function listen(): void {
  let pushes: Promise<unknown> = Promise.resolve();

  self.addEventListener('install', (event) =>
    event.waitUntil(Promise.all([storeAppFiles(), self.skipWaiting()])),
  );
  self.addEventListener('activate', (event) => event.waitUntil(self.clients.claim()));
  self.addEventListener('notificationclick', (event) => event.waitUntil(onClick(event)));

  self.addEventListener('fetch', (event) => {
    if (isAppFile(event.request)) {
      event.respondWith(fetchOrRecall(event.request));
    }
  });

  // One at a time, so that a closing never looks for a notification that is still being made.
  self.addEventListener('push', (event) => {
    const handled = pushes.then(() => onPush(event.data?.text() ?? ''));

    pushes = handled.catch(() => undefined);
    event.waitUntil(handled);
  });
}

listen();
