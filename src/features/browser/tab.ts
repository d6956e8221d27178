/** One tab: its open requests, its dialogs, and whether it has crashed. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { CDPSession, Page, Protocol, Target } from 'puppeteer-core';
import { watchConsole } from './console.ts';
import type { PageLog } from './page-log.ts';
import type { Traffic } from './traffic.ts';
import { PageTree } from './tree.ts';

const ROUND_MS = 100;
const QUIET_ROUNDS = 3;
const MAX_SETTLING_MS = 5000;
const MAX_REMEMBERED_REQUESTS = 2000;

/** These stay open for as long as they are used. */
const STREAMS = ['EventSource', 'Media'];

interface SeenRequest {
  method: string;
  url: string;
  loaderId: string;
}

export interface TabOwner {
  log: PageLog;
  traffic: Traffic;
  /** What the running call says to answer a dialog with. */
  dialogAnswer: string | undefined;
  onCrash(): void;
}

function answerDialog(
  session: CDPSession,
  { log, dialogAnswer }: TabOwner,
  { type, message, defaultPrompt }: Protocol.Page.JavascriptDialogOpeningEvent,
): void {
  const accept = dialogAnswer !== 'dismiss';
  const promptText = dialogAnswer ?? defaultPrompt;

  log.note(`${accept ? 'Accepted' : 'Dismissed'} a dialog (${type}): ${message}`);
  session.send('Page.handleJavaScriptDialog', { accept, promptText }).catch(() => {});
}

class Requests {
  readonly open = new Map<string, SeenRequest>();
  readonly methods = new Map<string, string>();
  hasNew = false;

  constructor(session: CDPSession) {
    const end = ({ requestId }: { requestId: string }): void => void this.open.delete(requestId);

    session.on('Network.requestWillBeSent', (event) => this.begin(event));
    session.on('Network.loadingFinished', end).on('Network.loadingFailed', end);
    session.on('Network.responseReceived', (event) => {
      // The end of an answer that the page never reads is not announced.
      if (event.response.status >= 400 || event.response.mimeType === 'text/event-stream') {
        end(event);
      }
    });
    session.on('Page.frameNavigated', ({ frame }) => {
      for (const [requestId, { loaderId }] of frame.parentId ? [] : this.open) {
        if (loaderId !== frame.loaderId) {
          end({ requestId });
        }
      }
    });
    // A frame from another site goes on in a process of its own.
    session.on('Page.frameDetached', () => this.open.clear());
  }

  private begin({
    requestId,
    request,
    loaderId,
    type = 'Other',
  }: Protocol.Network.RequestWillBeSentEvent): void {
    if (this.methods.size >= MAX_REMEMBERED_REQUESTS) {
      this.methods.clear();
    }

    this.methods.set(requestId, request.method);
    this.hasNew = true;

    // A worker's script has no loader, and its end is told to the worker.
    if (loaderId && !STREAMS.includes(type)) {
      this.open.set(requestId, { method: request.method, url: request.url, loaderId });
    }
  }
}

export class Tab {
  readonly tree: PageTree;

  private constructor(
    readonly page: Page,
    private readonly session: CDPSession,
    private readonly requests: Requests,
  ) {
    this.tree = new PageTree(page);
  }

  /** Listens on a session of its own, which is told what a popup said before we came. */
  static async watch(target: Target, owner: TabOwner): Promise<Tab> {
    const { log, traffic } = owner;
    const session = await target.createCDPSession();
    const requests = new Requests(session);

    watchConsole(session, log, {
      methodOf: (requestId = '') => requests.methods.get(requestId),
      failureOf: (url) => traffic.failureOf(url),
    });
    session.on('Inspector.targetCrashed', () => owner.onCrash());
    session.on('Page.javascriptDialogOpening', (dialog) => answerDialog(session, owner, dialog));
    session.on('Page.downloadWillBegin', ({ suggestedFilename }) =>
      log.note(`A download began, and was not saved: ${suggestedFilename}`),
    );
    session.on('Page.fileChooserOpened', () => log.note('A file chooser opened. Files cannot be uploaded.'));
    session.on('Network.webSocketCreated', (socket) => {
      const url = URL.parse(socket.url.replace(/^ws/, 'http'));
      const source = URL.parse(target.url());

      if (url && source) {
        void traffic.judge({ url, source, method: 'GET', body: '', isTop: false });
      }
    });
    await Promise.all([
      session.send('Page.enable'),
      session.send('Page.setInterceptFileChooserDialog', { enabled: true }),
      session.send('Runtime.enable'),
      session.send('Log.enable'),
      session.send('Network.enable'),
      session.send('Network.setCacheDisabled', { cacheDisabled: true }),
    ]);

    return new Tab(await target.asPage(), session, requests);
  }

  /** A popup with no earlier page is closed. */
  async goBack(isPopup: boolean): Promise<void> {
    const { entries, currentIndex } = await this.session.send('Page.getNavigationHistory');
    const earlier = entries[currentIndex - 1];

    if (earlier && earlier.url !== 'about:blank') {
      await this.session.send('Page.navigateToHistoryEntry', { entryId: earlier.id });
    } else if (isPopup) {
      await this.page.close();
    } else {
      throw new Error('This tab has no earlier page. Open the URL that you want.');
    }
  }

  /** A request that an earlier call left open, such as a long poll, is not waited for again. */
  forgetRequests(): void {
    this.requests.open.clear();
  }

  /** Waits for a pause in the page's requests, and resolves to those that are still open. */
  async settle(signal: AbortSignal): Promise<string[]> {
    const { requests, page } = this;
    const deadline = performance.now() + MAX_SETTLING_MS;

    for (let quiet = 0; quiet < QUIET_ROUNDS && performance.now() < deadline && !page.isClosed(); ) {
      await sleep(ROUND_MS, undefined, { signal });

      // A page that is busy answers late, and one that is navigating not at all.
      const isReady = await page.evaluate('document.readyState !== "loading"').catch(() => false);

      quiet = isReady && requests.open.size === 0 && !requests.hasNew ? quiet + 1 : 0;
      requests.hasNew = false;
    }

    return [...requests.open.values()].map(({ method, url }) => `${method} ${url}`);
  }
}
