/** Runs a page's scripts in a browser that is started for that page alone. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page, Protocol } from 'puppeteer-core';
import type { UrlGate } from '../../agent/pipeline/url-gate.ts';
import { withTimeLimit } from '../../platform/http.ts';
import { oneLine } from '../../platform/one-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { launch } from '../../tools/chromium/launch.ts';
import type { BrowserRuntime } from '../../tools/chromium/runtime.ts';
import { type Download, type FetchRoute, LOAD_SECONDS } from './download.ts';
import { PageTraffic } from './page-traffic.ts';

const ROUND_MS = 100;
const QUIET_ROUNDS = 5;
const MAX_SETTLING_MS = 10_000;
const MAX_HTML_CHARACTERS = 10_000_000;
const STILL_LOADING = '[The page was still loading, so parts may be missing.]';

/** No name or address resolves, so whatever escapes interception, such as a WebSocket, goes nowhere. */
const NO_NETWORK = ['--host-resolver-rules=MAP * ~NOTFOUND', '--no-proxy-server'];

export type Rendering = { url: URL; html: string; notes: string[] } | { redirect: URL };

/** Puppeteer's own interception leaves a worker's first request paused for good, now and then. */
async function intercept(tab: Page, traffic: PageTraffic): Promise<void> {
  const session = await tab.createCDPSession();
  const { frameTree } = await session.send('Page.getFrameTree');

  async function reply(paused: Protocol.Fetch.RequestPausedEvent): Promise<void> {
    const { requestId, resourceType, frameId } = paused;
    const answer = await traffic.handle(
      paused,
      resourceType === 'Document' && frameId === frameTree.frame.id,
    );

    await (answer
      ? session.send('Fetch.fulfillRequest', { requestId, ...answer })
      : session.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' }));
  }

  // Replying fails once the browser has gone.
  session.on('Fetch.requestPaused', (paused) => void reply(paused).catch(() => {}));
  await session.send('Fetch.enable');
}

/** Waits for a pause in the page's requests. Puppeteer's count of them never empties after some navigations. */
async function settle(tab: Page, traffic: PageTraffic): Promise<boolean> {
  const deadline = performance.now() + MAX_SETTLING_MS;
  let quietRounds = 0;

  while (
    quietRounds < QUIET_ROUNDS &&
    !traffic.redirect &&
    tab.browser().connected &&
    performance.now() < deadline
  ) {
    await sleep(ROUND_MS);

    // A page that is busy answers late, and one that is navigating not at all.
    const isReady = await tab.evaluate('document.readyState !== "loading"').catch(() => false);

    quietRounds = traffic.checkQuiet() && isReady ? quietRounds + 1 : 0;
  }

  return quietRounds === QUIET_ROUNDS;
}

async function load(tab: Page, url: URL, traffic: PageTraffic): Promise<Rendering> {
  tab.on('dialog', (dialog) => void dialog.dismiss().catch(() => {}));
  await tab.setBypassServiceWorker(true);
  await intercept(tab, traffic);

  const [arrival] = await Promise.allSettled([
    tab.goto(url.href, { waitUntil: 'domcontentloaded', timeout: 0 }),
  ]);
  const hasSettled = arrival.status === 'fulfilled' && (await settle(tab, traffic));

  if (traffic.redirect) {
    return { redirect: traffic.redirect };
  }

  if (arrival.status === 'rejected') {
    throw new Error(`The browser could not load this page (${oneLine(messageOf(arrival.reason))}).`);
  }

  const html = await tab.content();

  if (html.length > MAX_HTML_CHARACTERS) {
    throw new Error(`The rendered page is over the limit of ${MAX_HTML_CHARACTERS} characters.`);
  }

  return {
    url: new URL(tab.url()),
    html,
    notes: [...traffic.notes, ...(hasSettled ? [] : [STILL_LOADING])],
  };
}

export async function render(
  runtime: BrowserRuntime,
  { page, html, route, gate }: { page: Download; html: string; route: FetchRoute; gate: UrlGate },
): Promise<Rendering> {
  const { browser, close } = await launch(runtime, route.env, NO_NETWORK);
  const over = new AbortController();

  try {
    return await withTimeLimit('Rendering this page', LOAD_SECONDS, route.signal, (limit) => {
      const signal = AbortSignal.any([limit, over.signal]);
      const traffic = new PageTraffic(page, html, { ...route, signal }, gate);

      return Promise.race([
        browser.newPage().then((tab) => load(tab, page.url, traffic)),
        once(signal, 'abort').then(() => Promise.reject(signal.reason)),
      ]);
    });
  } finally {
    over.abort();
    await close();
  }
}
