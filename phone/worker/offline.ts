/** The relay's copy of the app comes first, so an upgrade needs no version numbers. The last copy is the spare. */
declare const self: ServiceWorkerGlobalScope;

const CACHE = 'app';
const FILES = ['./', 'app.js', 'style.css', 'icon.svg', 'icon-192.png', 'badge.png'];
const PATIENCE_MS = 5000;

export async function storeAppFiles(): Promise<void> {
  await (await caches.open(CACHE)).addAll(FILES);
}

/** The fragment is left out: a pairing link has a secret there. */
function addressOf(request: Request): string {
  const { origin, pathname } = new URL(request.url);

  return origin + pathname;
}

export function isAppFile(request: Request): boolean {
  return FILES.some((file) => new URL(file, self.registration.scope).href === addressOf(request));
}

export async function fetchOrRecall(request: Request): Promise<Response> {
  const cache = await caches.open(CACHE);
  const spare = await cache.match(addressOf(request));

  const fresh = fetch(request).then(async (response) => {
    if (response.ok) {
      await cache.put(addressOf(request), response.clone()).catch(() => undefined);
    }

    return response;
  });

  if (!spare) {
    return fresh;
  }

  // A proxy or a tunnel answers with an error page while the relay is down.
  return Promise.race([
    fresh.then((response) => (response.status >= 400 ? spare : response)).catch(() => spare),
    new Promise<Response>((resolve) => setTimeout(resolve, PATIENCE_MS, spare)),
  ]);
}
