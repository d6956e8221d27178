/** Stops every request in the browser, from any tab, frame or worker, until it is judged. */
import type { CDPSession, Protocol } from 'puppeteer-core';
import { isHttp } from '../../platform/http.ts';
import { type Network, networkOf } from '../../platform/networks.ts';
import type { Traffic } from './traffic.ts';

const LEAST_TRUSTED_FIRST: readonly Network[] = ['public', 'private', 'loopback'];

/** Stands for a page with no address, which is trusted no more than a public one. */
const UNKNOWN_PAGE = new URL('https://unknown.example');

/** A request that cannot be traced to one tab is taken to come from the least trusted page that is open. */
function sourceAmong(targets: readonly Protocol.Target.TargetInfo[], own: string | undefined): URL {
  const ownUrl = URL.parse(own ?? '');
  const rank = (url: URL): number => LEAST_TRUSTED_FIRST.indexOf(networkOf(url));
  const pages = targets
    .filter(({ type }) => type === 'page' || type === 'service_worker')
    .map(({ url }) => URL.parse(url))
    .filter(isHttp)
    .sort((first, second) => rank(first) - rank(second));

  return isHttp(ownUrl) ? ownUrl : (pages[0] ?? UNKNOWN_PAGE);
}

/** `session` is with the browser itself. */
export async function intercept(session: CDPSession, traffic: Traffic): Promise<void> {
  async function reply(paused: Protocol.Fetch.RequestPausedEvent): Promise<void> {
    const { requestId, request, frameId, resourceType } = paused;
    const { targetInfos } = await session.send('Target.getTargets');
    const tab = targetInfos.find(({ type, targetId }) => type === 'page' && targetId === frameId);
    const isTop = tab !== undefined && resourceType === 'Document';
    const url = URL.parse(request.url + (request.urlFragment ?? ''));
    const body = (request.postDataEntries ?? [])
      .map(({ bytes = '' }) => Buffer.from(bytes, 'base64'))
      .join('');
    // A new tab already shows the address that it is only going to.
    const others = isTop ? targetInfos.filter((target) => target !== tab || !tab.openerId) : targetInfos;
    const source = sourceAmong(others, isTop ? undefined : tab?.url);
    const answer = isHttp(url) && (await traffic.judge({ url, method: request.method, body, source, isTop }));

    if (answer === true) {
      await session.send('Fetch.continueRequest', { requestId });
    } else if (answer) {
      await session.send('Fetch.fulfillRequest', {
        requestId,
        responseCode: answer.status,
        responseHeaders: [{ name: 'content-type', value: answer.type }],
        body: answer.body.toString('base64'),
      });
    } else {
      // An aborted navigation leaves the page as it is.
      await session.send('Fetch.failRequest', {
        requestId,
        errorReason: isTop ? 'Aborted' : 'BlockedByClient',
      });
    }
  }

  // Replying fails once the request or the browser has gone.
  session.on('Fetch.requestPaused', (paused) => void reply(paused).catch(() => {}));
  await session.send('Fetch.enable');
}
