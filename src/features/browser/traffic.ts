/** Holds each request of a page to the URL rules. The proxy connects only where one was let through. */
import { lookup } from 'node:dns/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { UrlGate } from '../../agent/pipeline/url-gate.ts';
import type { Turn } from '../../agent/turn.ts';
import type { UrlEffect } from '../../permissions/effects.ts';
import type { Destination } from '../../platform/forwarding.ts';
import { unreachable } from '../../platform/http.ts';
import { checkedAddresses, MisleadingNameError, networkOf, type Resolver } from '../../platform/networks.ts';
import { messageOf } from '../../protocol/errors.ts';
import { FILES_HOST, type FileSite, type ServedFile } from './files.ts';
import type { PageLog } from './page-log.ts';
import type { Router } from './proxy.ts';

/** A WebSocket's connection may reach the proxy before the news of it reaches us. */
const NEWS_DELAY_MS = 500;
const MAX_WANTED_HOSTS = 5;

const resolve: Resolver = (name) => lookup(name, { all: true });

/** Of the latest call. Its rules still judge what a page does between calls. */
export interface Authority {
  turn: Turn;
  gate: UrlGate;
}

export interface PageRequest {
  url: URL;
  method: string;
  body: string;
  /** The page that makes it. */
  source: URL;
  /** It would replace a whole tab's page. */
  isTop: boolean;
}

function endpointOf({ hostname, port, protocol }: URL): string {
  return `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
}

export class Traffic implements Router {
  files: FileSite | undefined;
  /** Hosts that the open file was denied, about which the user is not asked again. */
  readonly refused = new Set<string>();

  /** By host, whether it was approved only for its name. */
  private readonly cleared = new Map<string, boolean>();
  /** The same by host and port, for wherever a request of the open pages was let through. */
  private readonly permits = new Map<string, boolean>();
  private readonly failures = new Map<string, string>();
  private readonly wanted = new Map<string, PageRequest>();
  private expected: URL | undefined;

  constructor(
    public authority: Authority,
    private readonly log: PageLog,
  ) {}

  /** Takes up a URL that the policy has allowed. It asks again if DNS does not bear the name out. */
  async accept(effect: UrlEffect): Promise<void> {
    const { gate, turn } = this.authority;
    const url = new URL(effect.url);
    let restsOnName = gate.restsOnName(effect);

    if (restsOnName) {
      await checkedAddresses(url, turn.workspace.env, resolve).catch(async (error: unknown) => {
        if (!(error instanceof MisleadingNameError)) {
          throw error;
        }

        await gate.clear({ kind: 'url', url: url.href, resolvesTo: error.address });
        restsOnName = false;
      });
    }

    this.cleared.set(url.host, restsOnName);
  }

  hasCleared({ host }: URL): boolean {
    return this.cleared.has(host);
  }

  /** The next page comes from this URL by our own doing. `isAlone` says that all earlier pages are closed. */
  expect(url: URL, isAlone: boolean): void {
    this.expected = url;
    this.wanted.clear();
    this.failures.clear();

    if (isAlone) {
      this.permits.clear();
    }
  }

  get isWanting(): boolean {
    return this.wanted.size > 0;
  }

  /** The requests that were stopped because their hosts need approval, one for each host. */
  takeWanted(): PageRequest[] {
    const requests = [...this.wanted.values()];

    this.wanted.clear();

    return requests;
  }

  /** Why a request to this URL's host was refused or failed. */
  failureOf(url: URL): string | undefined {
    return this.failures.get(endpointOf(url));
  }

  noteFailure(url: URL, error: unknown): void {
    this.failures.set(endpointOf(url), unreachable(url, this.authority.turn.workspace.env, error).message);
  }

  /** Resolves to a file that answers the request, or to whether it may go to the network. */
  async judge(request: PageRequest): Promise<ServedFile | boolean> {
    const { url, source, isTop } = request;
    const isExpected = isTop && url.host === this.expected?.host;

    if (isExpected) {
      this.expected = undefined;
    }

    try {
      if (url.host !== FILES_HOST) {
        return await this.admit(isExpected ? { ...request, source: url } : request);
      }

      if (
        !this.files ||
        !(isExpected || source.host === FILES_HOST || (isTop && networkOf(source) === 'loopback'))
      ) {
        throw new Error('Only a file that you opened may load other files.');
      }

      return await this.files.serve(url, this.authority.turn);
    } catch (error) {
      this.log.problem(`Blocked by Banana: ${url.href}: ${messageOf(error)}`);

      return false;
    }
  }

  async route(url: URL): Promise<Destination> {
    const { env } = this.authority.turn.workspace;
    const endpoint = endpointOf(url);

    if (!this.permits.has(endpoint)) {
      await sleep(NEWS_DELAY_MS);
    }

    if (!this.permits.has(endpoint)) {
      throw new Error('No page was allowed to go there.');
    }

    try {
      const restsOnName = this.permits.get(endpoint);

      this.failures.delete(endpoint);

      return { url, env, addresses: restsOnName ? await checkedAddresses(url, env, resolve) : undefined };
    } catch (error) {
      this.failures.set(endpoint, messageOf(error));

      throw error;
    }
  }

  private async admit(request: PageRequest): Promise<boolean> {
    const { gate } = this.authority;
    const { url, source, isTop, body } = request;
    const wasCleared = this.hasCleared(url);
    const effect: UrlEffect = { kind: 'url', url: url.href, loadedBy: source.href, wasCleared };

    // An app may well send its own settings to its own server.
    if (networkOf(url) !== 'loopback') {
      gate.refuseKeys(`${url.href} ${body}`);
    }

    const isAdmitted = await gate.admits(effect);

    if (!isTop && (!isAdmitted || (!wasCleared && this.refused.has(url.host)))) {
      throw new Error("The user's URL rules do not let this page load from there.");
    }

    // The model may have written a file, and opening one needs no approval, so its requests count as the model's.
    if (!isAdmitted || (!wasCleared && (isTop || source.host === FILES_HOST))) {
      if (this.wanted.size >= MAX_WANTED_HOSTS && !this.wanted.has(url.host)) {
        throw new Error(`At most ${MAX_WANTED_HOSTS} new hosts are asked about at once.`);
      }

      this.wanted.set(url.host, request);

      return false;
    }

    // A page from elsewhere must not find the way open that a local one took.
    if (isTop && networkOf(url) !== networkOf(source)) {
      this.permits.clear();
    }

    this.permits.set(endpointOf(url), this.cleared.get(url.host) ?? gate.restsOnName(effect));

    return true;
  }
}
