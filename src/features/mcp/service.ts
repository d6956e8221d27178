/** The MCP servers of one run, which all its chats share. */
import { join } from 'node:path';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import { commandEnvironment } from '../../engine/configuration/keys.ts';
import type { Attachment, FeatureServices } from '../../engine/feature.ts';
import { namesTool } from '../../permissions/verdict.ts';
import type { Suggestion } from '../../protocol/chat.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { ServerStatus } from '../../protocol/mcp.ts';
import type { Ask } from '../../protocol/questions.ts';
import { promptCommands } from './prompts.ts';
import { attachResource, suggestResources } from './resources.ts';
import { McpServer } from './server.ts';
import { findServers } from './sources.ts';
import type { SignInUser } from './surroundings.ts';
import { Toolset } from './toolset.ts';
import { waitAtMost } from './waiting.ts';
import { describeServer } from './wording.ts';

/** How long after the servers start a turn may wait for them. A script has no later turn. */
const WAIT_MS = { interactive: 2000, headless: 10_000 };

export class McpService {
  private servers: readonly McpServer[] = [];
  private readonly toolsets = new WeakMap<ChatContext, Toolset>();
  private waitsUntil = 0;
  private hasWarned = false;

  constructor(private readonly services: Pick<FeatureServices, 'configuration' | 'trust' | 'ask' | 'emit'>) {}

  get statuses(): ServerStatus[] {
    return this.servers.map((server) => server.status);
  }

  get hasFaults(): boolean {
    return this.hasWarned || this.statuses.some(({ state }) => state !== 'connected' && state !== 'disabled');
  }

  /** Reads the files afresh, and replaces every server or only the one named. It connects none. */
  async load(ask: Ask, name?: string): Promise<void> {
    const { configuration, trust } = this.services;
    const { options, directories, root } = configuration;
    const found = await findServers({ configuration, trust, ask, warn: this.warn });
    const old = this.servers;
    const kept = old.filter((server) => name !== undefined && server.name !== name);

    this.servers = found.map(
      (settings) =>
        kept.find((server) => server.name === settings.name) ??
        new McpServer(settings, {
          root,
          env: commandEnvironment(configuration),
          tokensPath: join(directories.config, 'mcp-tokens.json'),
          interactive: options.interactive,
          say: (...words) => configuration.say(...words),
          warn: this.warn,
        }),
    );
    await Promise.all(old.filter((server) => !this.servers.includes(server)).map((server) => server.close()));
  }

  /** Resolves when every server has connected or failed. */
  async connect({ quietly = false } = {}): Promise<void> {
    const { configuration } = this.services;

    this.waitsUntil =
      performance.now() + WAIT_MS[configuration.options.interactive ? 'interactive' : 'headless'];
    await Promise.all(
      this.enabled.map((server) =>
        server.connect().catch(() => {
          if (!quietly && this.servers.includes(server)) {
            this.warn(`MCP: ${describeServer(server.status, configuration.say)}`);
          }
        }),
      ),
    );
  }

  named(name: string): McpServer {
    const server = this.servers.find((each) => each.name === name);

    if (!server) {
      throw new BananaError(
        'not_found',
        this.services.configuration.say('There is no MCP server {0}.', name),
      );
    }

    return server;
  }

  async login(name: string, user: SignInUser): Promise<string> {
    const { say } = this.services.configuration;
    const server = this.named(name);

    try {
      await server.signIn(user);
    } catch (error) {
      throw new BananaError(
        'auth',
        say('Could not sign in to {0}: {1}', name, server.conceal(messageOf(error))),
      );
    }

    return describeServer(server.status, say);
  }

  async logout(name: string): Promise<string> {
    await this.named(name).signOut();

    return this.services.configuration.say('The tokens of {0} are forgotten.', name);
  }

  toolsetOf(session: ChatContext): Toolset {
    const toolset =
      this.toolsets.get(session) ??
      new Toolset({
        servers: (): McpServer[] => this.enabled,
        waitsUntil: (): number => this.waitsUntil,
        loggedTools: session.chat.prefix?.tools,
        isDenied: (name): boolean => namesTool(session.permissionState.rules, 'deny', name),
      });

    this.toolsets.set(session, toolset);

    return toolset;
  }

  /** A headless run has one chance to find a prompt, so it waits for the servers as its turn would. */
  async promptCommands(): Promise<Command[]> {
    const { interactive, attended } = this.services.configuration.options;

    if (!interactive && !attended) {
      const connecting = this.enabled.filter(({ state }) => state === 'connecting');

      await waitAtMost(
        Promise.allSettled(connecting.map((server) => server.connect())),
        this.waitsUntil - performance.now(),
      );
    }

    return this.enabled.flatMap(promptCommands);
  }

  suggest(query: string): Suggestion[] {
    return suggestResources(this.enabled, query);
  }

  resolveMention(name: string, signal: AbortSignal): Promise<Attachment[] | undefined> {
    return attachResource(this.enabled, name, signal);
  }

  async close(): Promise<void> {
    const { servers } = this;

    this.servers = [];
    await Promise.all(servers.map((server) => server.close()));
  }

  private get enabled(): McpServer[] {
    return this.servers.filter(({ settings }) => settings.target.kind !== 'disabled');
  }

  private readonly warn = (text: string): void => {
    this.hasWarned = true;
    this.services.emit({ type: 'notice', level: 'warning', text });
  };
}
