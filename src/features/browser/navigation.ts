/** Opens a page, and takes each host that it then wants to the policy. */
import type { Viewport } from 'puppeteer-core';
import type { UrlEffect } from '../../permissions/effects.ts';
import { networkOf } from '../../platform/networks.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { ChatBrowser } from './chat-browser.ts';
import { FILES_HOST } from './files.ts';
import type { Running } from './running.ts';
import type { Tab } from './tab.ts';

const MAX_REDIRECTS = 10;
const MAX_LISTED_REQUESTS = 3;

/** Takes a failure that does not end the call. */
export type Fail = (error: unknown) => undefined;

/** The tab in front, once it has come to rest. A popup may take its place meanwhile. */
export async function settledTab(running: Running, viewport: Viewport, signal: AbortSignal): Promise<Tab> {
  for (let settled: Tab | undefined; ; ) {
    const tab = await running.front();

    if (!tab) {
      throw new Error('The page has closed itself. Open one.');
    }

    if (tab === settled) {
      return tab;
    }

    if (tab.page.viewport() !== viewport) {
      await tab.page.setViewport(viewport).catch(() => {});
    }

    for (const request of (await tab.settle(signal)).slice(0, MAX_LISTED_REQUESTS)) {
      running.log.note(`Still loading: ${request}`);
    }

    settled = tab;
  }
}

async function load(running: Running, url: URL, viewport: Viewport, signal: AbortSignal): Promise<void> {
  const { traffic } = running;

  // A server that has only just started in the sandbox gets its port outside now.
  if (networkOf(url) === 'loopback' && url.port) {
    await (await traffic.authority.turn.workspace.processes()).servesFromSandbox(Number(url.port));
  }

  const { page } = await running.tabFor(url);
  const options = { waitUntil: 'domcontentloaded', timeout: 0 } as const;
  const isSamePage = url.hash !== '' && page.url().split('#')[0] === url.href.split('#')[0];

  await page.setViewport(viewport);

  try {
    await page.goto(url.href, options);

    // Going to a fragment of the open page loads nothing.
    if (isSamePage) {
      await page.reload(options);
    }
  } catch (error) {
    if (!traffic.isWanting) {
      throw new Error(traffic.failureOf(url) ?? `The page did not load: ${messageOf(error)}`);
    }
  }

  await settledTab(running, viewport, signal);
}

/** Asks about the hosts that the page was kept from. Resolves to what to load next, if anything. */
async function clearWanted(
  { traffic, log }: Running,
  opened: URL | undefined,
  fail: Fail,
): Promise<URL | undefined> {
  let next: URL | undefined;
  let reload: URL | undefined;

  for (const { url, source, isTop, method } of traffic.takeWanted()) {
    const from = isTop && source.host !== FILES_HOST ? source.href : undefined;
    const effect: UrlEffect = { kind: 'url', url: url.href, redirectedFrom: from };

    try {
      await traffic.authority.gate.clear(effect);
      await traffic.accept(effect);
    } catch (error) {
      traffic.refused.add(url.host);
      fail(error);

      continue;
    }

    if (isTop && method === 'GET') {
      next ??= url;
    } else if (opened && !isTop) {
      reload = opened;
    } else {
      fail(`${method} ${url.href} was stopped until its host was approved. It now is, so do that again.`);
    }
  }

  // The errors of a page that lacked its parts are not its own.
  if (reload && !next) {
    log.take([]);
  }

  return next ?? reload;
}

/** Opens `first`, if given, and goes on to wherever the page leads. Time spent on a question is not the page's. */
export async function navigate(
  browser: ChatBrowser,
  first: URL | undefined,
  interrupt: AbortSignal,
  fail: Fail,
): Promise<void> {
  const running = browser.require();

  if (first) {
    running.traffic.refused.clear();
  }

  let url = first ?? (await clearWanted(running, undefined, fail));

  for (let redirects = 0; url; redirects += 1) {
    const current = url;

    if (redirects > MAX_REDIRECTS) {
      throw new Error(`The page moves between hosts more than ${MAX_REDIRECTS} times.`);
    }

    await browser.step(interrupt, (signal) => load(running, current, browser.viewport, signal));
    url = await clearWanted(running, current, fail);
  }
}
