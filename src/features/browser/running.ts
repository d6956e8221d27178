/** A started browser: its proxy, and the tabs of its one empty profile. */
import type { BrowserContext, CDPSession, Target } from 'puppeteer-core';
import { networkOf } from '../../platform/networks.ts';
import type { Environment } from '../../protocol/host.ts';
import { launch } from '../../tools/chromium/launch.ts';
import type { BrowserRuntime } from '../../tools/chromium/runtime.ts';
import { intercept } from './interception.ts';
import type { PageLog } from './page-log.ts';
import { startProxy } from './proxy.ts';
import { Tab, type TabOwner } from './tab.ts';
import type { Traffic } from './traffic.ts';

const MAX_TABS = 10;

/** Without this, Chromium goes round a proxy to reach this machine. */
const NO_BYPASS = '<-loopback>';

const FLAGS = [
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--disable-features=HttpsUpgrades,HttpsFirstModeIncognito,HttpsFirstBalancedModeAutoEnable,AutofillServerCommunication,BackForwardCache',
  // Dev servers sign their own certificates.
  '--allow-insecure-localhost',
  // WebGL with no graphics card.
  '--enable-unsafe-swiftshader',
];

export class Running implements TabOwner {
  dialogAnswer: string | undefined;
  /** The lines of the tree that the model last saw, in any tab. */
  lastTree: readonly string[] = [];
  /** Aborts, with words for the model, when a page or the browser dies. */
  readonly life = new AbortController();

  /** Oldest first. */
  private readonly tabs = new Map<Target, Promise<Tab | undefined>>();

  private constructor(
    readonly log: PageLog,
    readonly traffic: Traffic,
    private readonly context: BrowserContext,
    private readonly session: CDPSession,
    readonly close: () => Promise<void>,
  ) {
    context.browser().on('disconnected', () => this.life.abort(new Error('The browser has ended.')));
    context.on('targetcreated', (target) => void this.adopt(target));
    context.on('targetdestroyed', (target) => this.tabs.delete(target));
  }

  static async start(
    runtime: BrowserRuntime,
    env: Environment,
    log: PageLog,
    traffic: Traffic,
  ): Promise<Running> {
    const proxy = await startProxy(traffic);
    const flags = [...FLAGS, `--proxy-server=${proxy.address}`, `--proxy-bypass-list=${NO_BYPASS}`];
    const launching = launch(runtime, env, flags);

    async function close(): Promise<void> {
      proxy.close();
      await (await launching.catch(() => undefined))?.close();
    }

    try {
      const { browser } = await launching;
      const session = await browser.target().createCDPSession();
      // Its cookies stay in memory, and it outlasts its last tab.
      const context = await browser.createBrowserContext({ downloadBehavior: { policy: 'deny' } });

      await intercept(session, traffic);

      return new Running(log, traffic, context, session, close);
    } catch (error) {
      await close();

      throw error;
    }
  }

  onCrash(): void {
    this.life.abort(new Error('The page crashed, perhaps for lack of memory.'));
  }

  /** The newest tab that is still open, so a popup is in front until it closes. */
  async front(): Promise<Tab | undefined> {
    return (await Promise.all(this.tabs.values())).findLast((tab) => tab && !tab.page.isClosed());
  }

  /** Known without asking the page, which may hang. */
  get frontUrl(): string | undefined {
    return [...this.tabs.keys()].at(-1)?.url();
  }

  get hasPopup(): boolean {
    return this.tabs.size > 1;
  }

  /** A tab in which to open `url`. Pages from any other origin are closed, lest they share in its trust. */
  async tabFor(url: URL): Promise<Tab> {
    const front = await this.front();
    const isKept = front && !this.hasPopup && URL.parse(front.page.url())?.origin === url.origin;

    if (!isKept) {
      await this.closeTabs();
    }

    const tab = isKept ? front : await this.adopt((await this.context.newPage()).target());

    if (!tab) {
      throw new Error('The browser could not open a tab.');
    }

    this.traffic.expect(url, !isKept);

    return tab;
  }

  private async closeTabs(): Promise<void> {
    const { targetInfos } = await this.session.send('Target.getTargets');
    const workers = targetInfos.filter(
      ({ type, url }) => type === 'service_worker' && networkOf(new URL(url)) !== 'loopback',
    );

    await Promise.allSettled([
      ...(await Promise.all(this.tabs.values())).map((tab) => tab?.page.close()),
      ...workers.map(({ targetId }) => this.session.send('Target.closeTarget', { targetId })),
    ]);
    this.tabs.clear();
  }

  private async adopt(target: Target): Promise<Tab | undefined> {
    if (target.type() === 'page' && !this.tabs.has(target)) {
      // A popup may close before it is watched.
      this.tabs.set(
        target,
        Tab.watch(target, this).catch(() => undefined),
      );
    }

    if (this.tabs.size > MAX_TABS) {
      this.life.abort(new Error(`The page passed the limit of ${MAX_TABS} tabs.`));
    }

    return this.tabs.get(target);
  }
}
