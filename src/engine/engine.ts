/** The engine that every front end is a client of. */

import {
  chatsDirectory,
  createChat,
  type HeldChat,
  holdAlone,
  holdChat,
} from '../agent/saved-chats/chat-store.ts';
import type { Change } from '../config/save.ts';
import type {
  CommandInfo,
  CommandResult,
  OpenedChat,
  Preferences,
  Prompt,
  Suggestion,
} from '../protocol/chat.ts';
import { NO_CHAT } from '../protocol/chat-state.ts';
import type { Client } from '../protocol/client/client.ts';
import type { ServiceName } from '../protocol/client/requests.ts';
import { BananaError } from '../protocol/errors.ts';
import type { TurnResult } from '../protocol/events.ts';
import type { ChatSettings } from '../protocol/log.ts';
import type { ServerStatus } from '../protocol/mcp.ts';
import { ownParts } from './chat-parts.ts';
import { ClientBase } from './client-base.ts';
import { type Configuration, loadConfiguration } from './configuration/configuration.ts';
import type { EngineOptions } from './configuration/options.ts';
import { FolderTrust } from './configuration/trust.ts';
import { openWorkspace } from './configuration/workspace.ts';
import type { Feature, FeatureFactory, FeatureServices } from './feature.ts';
import { type Choice, openChoice } from './models/chat-models.ts';
import { namesNoModel } from './models/layers.ts';
import { NO_MODEL, selectModel } from './models/selection.ts';
import { Session } from './session.ts';

export class Engine extends ClientBase implements Client {
  protected readonly sessions = new Map<string, Session>();
  /** By chat, the way to stop every slash command that is running in it. */
  private readonly commands = new Map<string, AbortController>();
  private features: readonly Feature[] = [];
  private shared: FeatureServices | undefined;

  constructor(
    options: EngineOptions,
    private readonly factories: readonly FeatureFactory[],
  ) {
    super(options);
  }

  protected async load(): Promise<Preferences | null> {
    const { ask, emit, lifetime } = this;
    const announce = (preferences: Preferences): void => emit({ type: 'preferences', preferences });
    const configuration = await loadConfiguration(this.options, ask, this.warn, announce);

    if (!configuration) {
      return null;
    }

    // A feature may ask something as it starts, which is before the screen has our answer.
    if (this.options.interactive) {
      announce(configuration.preferences);
    }

    this.shared = {
      configuration,
      client: this,
      trust: new FolderTrust(configuration),
      ask,
      emit,
      lifetime: lifetime.signal,
      sessions: this.sessions,
      session: (chatId): Session => this.session(chatId),
      closeChat: (chatId): Promise<void> => this.closeChat(chatId),
      saveSettings: (changes): Promise<void> => this.saveSettings(changes),
      servers: (): ServerStatus[] => this.features.flatMap((feature) => feature.servers?.() ?? []),
      mentionResolvers: (): readonly Feature[] => this.features,
    };
    this.features = this.factories.map((create) => create(this.started));

    for (const feature of this.features) {
      await feature.start?.();
    }

    return configuration.preferences;
  }

  async openChat({
    resume,
    id,
    copy,
    alone,
    midTurn,
  }: Parameters<Client['openChat']>[0] = {}): Promise<OpenedChat> {
    const wanted = id ?? resume;
    const open = typeof wanted === 'string' && !copy && this.sessions.get(wanted);

    if (open) {
      return { status: open.status, messages: open.chat.readTranscript() };
    }

    const { root, origin } = this.configuration;
    const held =
      alone && id !== undefined
        ? await holdAlone(this.chatsDirectory, id, midTurn)
        : await holdChat(
            this.chatsDirectory,
            resume === true ? { latestIn: [root, origin] } : resume,
            id,
            this.configuration.imported.chats?.copy,
          );
    const { settings } = held.chat;

    try {
      held.notices.forEach(this.warn);

      if (settings && settings.workspace !== root) {
        this.warn(`This chat last worked in ${settings.workspace}. It now works in ${root}.`);
      }

      if (this.options.sandbox) {
        await this.requireSandbox(held.chat.id);
      }

      const session = this.addSession(held, await this.findModel(settings));

      return { status: session.status, messages: held.chat.readTranscript() };
    } catch (error) {
      held.release();

      throw error;
    }
  }

  async send(chatId: string, prompt: string | Prompt): Promise<TurnResult> {
    return this.session(chatId).send(typeof prompt === 'string' ? { text: prompt } : prompt);
  }

  async steer(chatId: string, prompt: string | Prompt): Promise<boolean> {
    return this.session(chatId).steer(typeof prompt === 'string' ? { text: prompt } : prompt);
  }

  async suggest(chatId: string, query: string): Promise<Suggestion[]> {
    const session = this.session(chatId);

    return (
      await Promise.all(this.features.map((feature) => feature.suggest?.(session, query) ?? []))
    ).flat();
  }

  interrupt(chatId: string): void {
    this.sessions.get(chatId)?.interrupt();
    this.commands.get(chatId)?.abort();
    this.commands.delete(chatId);
  }

  async listCommands(only?: 'prompts'): Promise<CommandInfo[]> {
    const { describeCommands } = await import('./commands.ts');

    return describeCommands(this.features, this.configuration.say, only);
  }

  async runCommand(chatId: string, line: string): Promise<CommandResult> {
    const session = this.session(chatId);
    const controller = this.commands.get(chatId) ?? new AbortController();
    const signal = AbortSignal.any([controller.signal, this.lifetime.signal]);

    this.commands.set(chatId, controller);

    const { runCommand } = await import('./commands.ts');

    return runCommand(this.features, line, {
      session,
      configuration: this.configuration,
      signal,
      ask: this.questions.asker(signal, chatId),
      say: this.configuration.say,
      emit: session.emit,
      runCommand: (other: string): Promise<CommandResult> => this.runCommand(chatId, other),
      replaceChat: async (resume?: string): Promise<OpenedChat> => {
        const opened = await this.replaceChat(session, resume);

        this.emit({ type: 'replaced', chatId, by: opened.status.id });

        return opened;
      },
      saveSettings: (changes: Change[]): Promise<void> => this.saveSettings(changes),
    });
  }

  protected async loadService(name: ServiceName): Promise<object> {
    const load = this.features.find(({ services }) => services?.[name])?.services?.[name];

    if (!load) {
      throw new BananaError('unsupported', `No feature offers the service "${name}".`);
    }

    return load();
  }

  async close(): Promise<void> {
    this.lifetime.abort();
    await Promise.all([...this.sessions.keys()].map((chatId) => this.closeChat(chatId)));
    await Promise.all(this.features.map((feature) => feature.close?.()));
  }

  protected async closeChat(chatId: string, replacedBy?: 'resume'): Promise<void> {
    const session = this.sessions.get(chatId);

    this.sessions.delete(chatId);
    this.states.delete(chatId);
    this.commands.delete(chatId);
    await session?.close(replacedBy).finally(() => session.models.close());
  }

  private async saveSettings(changes: Change[]): Promise<void> {
    if (changes.length > 0) {
      await this.configuration.save(changes);
    }

    this.emit({ type: 'preferences', preferences: this.configuration.preferences });
    await Promise.all(this.features.map((feature) => feature.settingsChanged?.()));
  }

  private get started(): FeatureServices {
    if (!this.shared) {
      throw new BananaError('internal', 'The engine has not been started.');
    }

    return this.shared;
  }

  protected get configuration(): Configuration {
    return this.started.configuration;
  }

  private get chatsDirectory(): string {
    return chatsDirectory(this.configuration.directories);
  }

  protected session(chatId: string): Session {
    const session = this.sessions.get(chatId);

    if (!session) {
      throw new BananaError('closed', `The chat ${chatId} is not open.`);
    }

    return session;
  }

  protected addSession(held: HeldChat, choice: Choice, followsClear = false): Session {
    const { configuration, questions, features, emit } = this;
    const services = { configuration, questions, features, emit };
    const session = new Session(services, held, ownParts(services, held.chat, choice), followsClear);

    this.sessions.set(held.chat.id, session);
    this.states.set(held.chat.id, { ...NO_CHAT, status: session.status });

    return session;
  }

  protected async replaceChat(old: Session, resume?: string): Promise<OpenedChat> {
    if (resume !== undefined) {
      const opened = await this.openChat({ resume, copy: true });

      await this.closeChat(old.chat.id, 'resume');

      return opened;
    }

    const session = this.addSession(createChat(this.chatsDirectory), old.models.current, true);

    old.models.choose(old.models.current);
    session.models.debug = old.models.debug;
    Object.assign(session.permissionState, old.permissionState);
    this.sessions.delete(old.chat.id);
    this.states.delete(old.chat.id);
    await old.close('clear');

    return { status: session.status, messages: [] };
  }

  private async requireSandbox(chatId: string): Promise<void> {
    const workspace = openWorkspace(this.configuration, chatId);
    const sandbox = await workspace.sandboxAvailability().finally(() => workspace.close());

    if (!sandbox.available) {
      throw new BananaError('not_installed', `Cannot start with --sandbox. ${sandbox.reason}`);
    }
  }

  private async findModel(resumed: ChatSettings | undefined): Promise<Choice> {
    const { configuration } = this;
    const { emit } = this;
    const { signal } = this.lifetime;
    const selection = await selectModel(configuration, { resumed });
    let choice: Choice | undefined;

    // A key in the environment is only a guess at what the user wants, so it serves once they pass on set-up.
    if (this.options.interactive && (!selection || (!resumed && namesNoModel(configuration)))) {
      choice = await this.features.find(({ setUpModel }) => setUpModel)?.setUpModel?.();
    }

    choice ??= selection && (await openChoice(configuration, selection, emit, signal));

    if (!choice) {
      throw new BananaError('no_model', NO_MODEL);
    }

    return choice;
  }
}

/** `features` act in their order. */
export function createEngine(options: EngineOptions, features: readonly FeatureFactory[]): Client {
  return new Engine(options, features);
}
