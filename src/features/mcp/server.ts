/** One configured server through all its connections. The SDK loads when the first is made. */
import type { Client, RequestOptions } from '@modelcontextprotocol/client';
import { concealKeys, concealKnown } from '../../agent/secrets/concealment.ts';
import { secretVariables } from '../../agent/secrets/variables.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { ServerStatus } from '../../protocol/mcp.ts';
import type { McpConnection } from './connection.ts';
import { CONNECT_TIMEOUT_MS, ConnectionLost, SessionExpired, SignInNeeded } from './failures.ts';
import { EMPTY_LISTING, type ServerListing } from './listing.ts';
import type { ServerSettings, WebTarget } from './settings.ts';
import type { McpCaller, McpContext, SignInUser } from './surroundings.ts';
import { TokenStore } from './token-store.ts';
import { waitAtMost } from './waiting.ts';

const STDERR_CHARACTERS = 8000;
const MAY_HAVE_RUN = '\n[It may have taken effect, and was not sent again. Check before you repeat it.]';
const SECRET_NAME = /key|token|secret|password|authorization/i;

export class McpServer {
  /** What it offers stays listed while it is down, so that a call can bring it back. */
  listing: ServerListing = EMPTY_LISTING;

  private readonly lifetime = new AbortController();
  private readonly tokens: TokenStore | undefined;
  private readonly problems = new Set<string>();
  private readonly callers: McpCaller[] = [];
  private attempt: Promise<McpConnection> | undefined;
  private connection: McpConnection | undefined;
  private closing: Promise<unknown> = Promise.resolve();
  private failure: unknown;
  private stderr = '';

  constructor(
    readonly settings: ServerSettings,
    private readonly context: McpContext,
  ) {
    const { target } = settings;

    this.tokens = target.kind === 'web' ? new TokenStore(context.tokensPath, target.url) : undefined;
  }

  get name(): string {
    return this.settings.name;
  }

  get status(): ServerStatus {
    const { state } = this;

    return {
      name: this.name,
      target: this.settings.shown,
      state,
      error: state === 'failed' ? this.conceal(messageOf(this.failure)) : undefined,
      problems: [...this.problems],
      stderr: this.conceal(this.stderr).trimEnd(),
      tools: this.listing.tools.map(({ name }) => name),
      prompts: this.listing.prompts.length,
      resources: this.listing.resources.length,
    };
  }

  get state(): ServerStatus['state'] {
    if (this.settings.target.kind === 'disabled') {
      return 'disabled';
    }

    if (this.attempt || this.failure === undefined) {
      return this.connection ? 'connected' : 'connecting';
    }

    return this.failure instanceof SignInNeeded ? 'needs-sign-in' : 'failed';
  }

  /** Hides this server's own credentials, which its errors and results may repeat. */
  conceal(text: string): string {
    const { target } = this.settings;
    const given = {
      ...('env' in target && target.env),
      ...('url' in target && { ...target.headers, ...target.oauth }),
    };
    const secrets = Object.entries(given).flatMap(([name, value]) =>
      SECRET_NAME.test(name) ? String(value).replace(/^(Bearer|Basic) /i, '') : [],
    );

    // Under its name, a short password is hidden too.
    const named = Object.entries(given).map(([name, value]) => [name.replaceAll('-', '_'), String(value)]);

    return concealKeys(
      concealKnown(text, [...secrets, ...(this.tokens?.seen ?? [])]),
      secretVariables(Object.fromEntries(named)),
    );
  }

  /** Joins the attempt that is under way, if there is one. */
  connect(): Promise<McpConnection> {
    this.attempt ??= this.open().catch((error: unknown) => {
      this.attempt = undefined;
      this.failure = error;

      throw error;
    });

    return this.attempt;
  }

  /** Resolves when it is no longer connecting. It tries again if the user has signed in elsewhere. */
  async settled(): Promise<void> {
    if (this.state === 'needs-sign-in' && (await this.tokens?.hasChanged().catch(() => false))) {
      this.connect().catch(() => {});
    }

    await this.attempt?.catch(() => {});
  }

  /** Retries only a request that the server did not run, because a sign-in or a session was missing. */
  async request<Result>(
    caller: McpCaller,
    send: (client: Client, options: RequestOptions) => Promise<Result>,
  ): Promise<Result> {
    this.callers.push(caller);

    try {
      return await this.sendOnce(caller, send).catch(async (error: unknown) => {
        if (!(await this.recover(error, caller))) {
          throw error;
        }

        return this.sendOnce(caller, send);
      });
    } catch (error) {
      const warning = error instanceof ConnectionLost && error.wasSent ? MAY_HAVE_RUN : '';

      throw new Error(this.conceal(`MCP server ${this.name}: ${messageOf(error)}${warning}`));
    } finally {
      this.callers.splice(this.callers.indexOf(caller), 1);
    }
  }

  async signIn(user: SignInUser): Promise<void> {
    const [target, tokens] = this.requireWeb();
    const { signIn } = await import('./sign-in.ts');

    // The server's refusal says where to sign in, and for what.
    if (this.state !== 'needs-sign-in') {
      await waitAtMost(this.connect(), CONNECT_TIMEOUT_MS, user.signal);
    }

    await signIn({ ...this.context, ...user, name: this.name, target, tokens });
    this.drop(this.connection, undefined);
    await waitAtMost(this.connect(), CONNECT_TIMEOUT_MS, user.signal);
  }

  async signOut(): Promise<void> {
    await this.requireWeb()[1].update(async () => undefined);
    this.drop(this.connection, new SignInNeeded());
  }

  async close(): Promise<void> {
    this.lifetime.abort();
    await this.attempt?.catch(() => {});
    this.drop(this.connection, new Error('It has been closed.'));
    await this.closing;
  }

  private requireWeb(): [WebTarget, TokenStore] {
    const { target } = this.settings;

    if (target.kind !== 'web' || !this.tokens) {
      throw new BananaError(
        'unsupported',
        this.context.say('Only an enabled server with a URL has a sign-in.'),
      );
    }

    return [target, this.tokens];
  }

  private async sendOnce<Result>(
    { signal }: McpCaller,
    send: (client: Client, options: RequestOptions) => Promise<Result>,
  ): Promise<Result> {
    const { timeoutMs } = this.settings;
    const attempt = this.connect();

    await waitAtMost(attempt, CONNECT_TIMEOUT_MS, signal);
    signal.throwIfAborted();

    const connection = await attempt;

    try {
      return await send(connection.client, { signal, timeout: timeoutMs, resetTimeoutOnProgress: true });
    } catch (error) {
      const failure = signal.aborted
        ? new Error('The user interrupted the call.')
        : connection.explain(error, timeoutMs);

      if (failure instanceof SignInNeeded || failure instanceof ConnectionLost) {
        this.drop(connection, failure);
      }

      if (failure instanceof ConnectionLost) {
        failure.wasSent = true;
        this.connect().catch(() => {});
      }

      throw failure;
    }
  }

  private async recover(error: unknown, { ask, emit, signal }: McpCaller): Promise<boolean> {
    const { say, interactive } = this.context;

    if (error instanceof SignInNeeded && interactive && ask && emit) {
      const agreed = await ask({ kind: 'confirm', title: say('Sign in to the MCP server {0}?', this.name) });

      if (agreed) {
        await this.signIn({ emit, signal });
      }

      return agreed === true;
    }

    return error instanceof SessionExpired;
  }

  private drop(connection: McpConnection | undefined, failure: unknown): void {
    if (connection && connection === this.connection) {
      this.connection = undefined;
      this.attempt = undefined;
      this.failure = failure;
      this.closing = Promise.all([this.closing, connection.close()]);
    }
  }

  private async open(): Promise<McpConnection> {
    const { target } = this.settings;

    if (target.kind === 'invalid' || target.kind === 'disabled') {
      throw new Error('problem' in target ? target.problem : 'It is disabled.');
    }

    const { openConnection } = await import('./connection.ts');

    this.connection = await openConnection({
      ...this.context,
      name: this.name,
      target,
      tokens: this.tokens,
      signal: this.lifetime.signal,
      asker: () => this.callers.findLast(({ ask }) => ask)?.ask,
      onStderr: (text) => {
        this.stderr = (this.stderr + text).slice(-STDERR_CHARACTERS);
      },
      onListing: (part) => {
        this.listing = { ...this.listing, ...part };
      },
      onProblem: (text) => this.noteProblem(text),
      onLost: (connection, failure) => this.drop(connection, failure),
    });

    return this.connection;
  }

  private noteProblem(problem: string): void {
    const text = this.conceal(problem);

    if (!this.problems.has(text)) {
      this.problems.add(text);
      this.context.warn(`MCP ${this.name}: ${text}`);
    }
  }
}
