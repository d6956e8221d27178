/** The browser has no network. Each request that a page makes is judged, made and answered here. */
import type { IncomingHttpHeaders } from 'node:http';
import type { Protocol } from 'puppeteer-core';
import type { UrlGate } from '../../agent/pipeline/url-gate.ts';
import type { UrlEffect } from '../../permissions/effects.ts';
import { isHttp } from '../../platform/http.ts';
import { MisleadingNameError } from '../../platform/networks.ts';
import { type Download, download, type FetchRoute } from './download.ts';

const MAX_REQUESTS = 1000;
const MAX_AT_ONCE = 12;
const MAX_LISTED_HOSTS = 5;

/** These add no text, and a stream of events never ends. */
const UNNEEDED = ['Image', 'Media', 'Font', 'EventSource', 'Ping', 'CSPViolationReport'];

/** These describe the bytes on the wire, and the browser is handed them decompressed. */
const WIRE_HEADERS = ['content-encoding', 'content-length', 'transfer-encoding'];

type PausedRequest = Protocol.Fetch.RequestPausedEvent;
type PageResponse = Omit<Protocol.Fetch.FulfillRequestRequest, 'requestId'>;

function answerOf(responseCode: number, headers: IncomingHttpHeaders, body: Buffer): PageResponse {
  const responseHeaders = Object.entries(headers)
    .filter(([name]) => !WIRE_HEADERS.includes(name))
    .flatMap(([name, values = []]) => [values].flat().map((value) => ({ name, value })));

  return { responseCode, responseHeaders, body: body.toString('base64') };
}

export class PageTraffic {
  /** Where the page has tried to go. Going there is for the caller, who may have to ask the user. */
  redirect: URL | undefined;

  private readonly refusedHosts = new Set<string>();
  private readonly waiting: (() => void)[] = [];
  private requests = 0;
  private running = 0;
  private hasServedPage = false;
  private hasNewRequest = false;

  constructor(
    private readonly page: Download,
    private readonly html: string,
    private readonly route: FetchRoute,
    private readonly gate: UrlGate,
  ) {}

  get notes(): string[] {
    const hosts = [...this.refusedHosts].slice(0, MAX_LISTED_HOSTS).join(', ');

    return [
      ...(hosts ? [`[The page was not allowed to load from ${hosts}, so parts may be missing.]`] : []),
      ...(this.requests > MAX_REQUESTS ? [`[The page passed the limit of ${MAX_REQUESTS} requests.]`] : []),
    ];
  }

  /** Whether no request is open, and none has begun since the last call. */
  checkQuiet(): boolean {
    const isQuiet = this.running === 0 && !this.hasNewRequest;

    this.hasNewRequest = false;

    return isQuiet;
  }

  /** Undefined refuses the request. `isTop` is for one that would replace the whole page. */
  async handle(paused: PausedRequest, isTop: boolean): Promise<PageResponse | undefined> {
    const url = URL.parse(paused.request.url + (paused.request.urlFragment ?? ''));

    this.hasNewRequest = true;

    if (!isHttp(url)) {
      return undefined;
    }

    return this.answer(paused, url, isTop).catch((error: unknown) => {
      if (error instanceof MisleadingNameError) {
        this.refusedHosts.add(url.host);
      }

      return undefined;
    });
  }

  private async answer(
    { request, resourceType }: PausedRequest,
    url: URL,
    isTop: boolean,
  ): Promise<PageResponse | undefined> {
    const isOwnHost = url.host === this.page.url.host;
    const effect: UrlEffect = { kind: 'url', url: url.href, loadedBy: this.page.url.href };

    if (isTop && !this.hasServedPage) {
      const headers = { ...this.page.response.headers, 'content-type': 'text/html; charset=utf-8' };

      this.hasServedPage = true;

      return answerOf(200, headers, Buffer.from(this.html));
    }

    if (isTop && !isOwnHost) {
      this.redirect ??= url;

      return undefined;
    }

    if (UNNEEDED.includes(resourceType) || ++this.requests > MAX_REQUESTS) {
      return undefined;
    }

    if (!isOwnHost && !(await this.gate.admits(effect))) {
      this.refusedHosts.add(url.host);

      return undefined;
    }

    const { method, headers, postDataEntries: parts } = request;
    const body = parts && Buffer.concat(parts.map(({ bytes = '' }) => Buffer.from(bytes, 'base64')));
    const route = isOwnHost ? this.route : { ...this.route, restsOnName: this.gate.restsOnName(effect) };

    this.gate.refuseKeys(`${url.href} ${body}`);

    const fetched = await this.withSlot(() => download({ url, method, headers, body }, route));

    return answerOf(fetched.response.statusCode ?? 0, fetched.response.headers, fetched.body);
  }

  /** Bounds the memory that a page's downloads can take. */
  private async withSlot(work: () => Promise<Download>): Promise<Download> {
    while (this.running >= MAX_AT_ONCE) {
      await new Promise<void>((resume) => this.waiting.push(resume));
    }

    this.running += 1;

    try {
      this.route.signal.throwIfAborted();

      return await work();
    } finally {
      this.running -= 1;
      this.waiting.shift()?.();
    }
  }
}
