/** One chat's browser, from its first use until it is closed, dies, hangs or lies idle. */
import { once } from 'node:events';
import type { Viewport } from 'puppeteer-core';
import type { RunContext } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { LimitError, withTimeLimit } from '../../platform/http.ts';
import { messageOf } from '../../protocol/errors.ts';
import { browserRuntime } from '../../tools/chromium/runtime.ts';
import { PageLog } from './page-log.ts';
import { Running } from './running.ts';
import { type Authority, Traffic } from './traffic.ts';

const STEP_SECONDS = 30;
const IDLE_MINUTES = 15;
const OPEN_AGAIN = 'Open a page to start a new browser, with no cookies.';

export class ChatBrowser {
  readonly log = new PageLog();
  viewport: Viewport = { width: 1280, height: 800 };
  running: Running | undefined;

  private whyClosed = 'No page is open.';
  private closing: Promise<void> | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly chat: Pick<ChatContext, 'configuration' | 'workspace'>) {}

  /** Throws if there is no browser, saying what became of it. */
  require(): Running {
    if (!this.running) {
      throw new Error(`${this.whyClosed} ${OPEN_AGAIN}`);
    }

    return this.running;
  }

  async start(authority: Authority, context: RunContext): Promise<Running> {
    const { settings, directories, say } = this.chat.configuration;
    const { home, env } = this.chat.workspace;
    const runtime = await browserRuntime(
      {
        configDirectory: directories.config,
        home,
        env,
        say,
        browserPath: settings.browserPath,
        alternative: 'check the page by hand',
      },
      context,
    );
    const running = await Running.start(runtime, env, this.log, new Traffic(authority, this.log));
    const { signal } = running.life;

    this.running = running;
    signal.addEventListener(
      'abort',
      () => this.running === running && void this.close(messageOf(signal.reason)),
    );

    return running;
  }

  /** Runs what needs the page's answer. A page that gives none in time takes the browser with it. */
  async step<Result>(
    interrupt: AbortSignal,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const { life } = this.require();
    const over = new AbortController();

    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(
      () => void this.close(`The browser was closed after ${IDLE_MINUTES} minutes without use.`),
      IDLE_MINUTES * 60_000,
    ).unref();

    try {
      return await withTimeLimit('The page', STEP_SECONDS, interrupt, (limit) => {
        const signal = AbortSignal.any([limit, life.signal, over.signal]);

        return Promise.race([work(signal), once(signal, 'abort').then(() => Promise.reject(signal.reason))]);
      });
    } catch (error) {
      if (error instanceof LimitError) {
        life.abort(
          new Error(`${error.message} A script may be in an endless loop, or the server may not answer.`),
        );
      }

      throw life.signal.aborted ? new Error(`${messageOf(life.signal.reason)} ${OPEN_AGAIN}`) : error;
    } finally {
      over.abort();
    }
  }

  async close(why = 'The browser was closed.'): Promise<void> {
    const { running } = this;

    if (running) {
      this.running = undefined;
      this.whyClosed = why;
      clearTimeout(this.idleTimer);
      // A profile that cannot be removed now is removed when we exit.
      this.closing = running.close().catch(() => {});
    }

    await this.closing;
  }
}
