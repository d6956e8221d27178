/** The engine that every front end is a client of. */
import { join } from 'node:path';
import { createChat, type HeldChat, resumeChat } from '../agent/chat-store.ts';
import type {
  ChatStatus,
  Client,
  CommandInfo,
  CommandResult,
  OpenedChat,
  Preferences,
} from '../protocol/client.ts';
import { BananaError } from '../protocol/errors.ts';
import type { EngineEvent, TurnResult } from '../protocol/events.ts';
import type { ChatSettings } from '../protocol/log.ts';
import type { Answer } from '../protocol/questions.ts';
import { Broadcast } from './broadcast.ts';
import { type Configuration, loadConfiguration } from './configuration.ts';
import { type ActiveModel, activateModel } from './model.ts';
import type { EngineOptions } from './options.ts';
import { Questions } from './questions.ts';
import { selectModel } from './selection.ts';
import { Session } from './session.ts';
import { openWorkspace } from './workspace.ts';

const NO_MODEL =
  'No model is set up. Run `banana` in a terminal to choose one, set ANTHROPIC_API_KEY, or pass --llm-url and --llm-model.';

class Engine implements Client {
  private readonly events = new Broadcast();
  private readonly questions = new Questions(this.events.emit);
  private readonly sessions = new Map<string, Session>();
  private readonly lifetime = new AbortController();
  private readonly ask = this.questions.asker(this.lifetime.signal);
  private loaded: Configuration | null = null;

  constructor(private readonly options: EngineOptions) {}

  subscribe(listener: (event: EngineEvent) => void): () => void {
    const unsubscribe = this.events.subscribe(listener);

    for (const question of this.questions.pending) {
      listener({ type: 'question', question, chatId: question.chatId });
    }

    return unsubscribe;
  }

  async start(): Promise<Preferences | null> {
    this.loaded = await loadConfiguration(this.options, this.ask, this.warn);

    if (!this.loaded) {
      return null;
    }

    const { theme, useMarkedTerminal } = this.loaded.settings;

    return { theme: this.options.theme ?? theme ?? 'dark', markdown: useMarkedTerminal ?? true };
  }

  async openChat({ resume }: { resume?: string | true } = {}): Promise<OpenedChat> {
    const held =
      resume === undefined ? createChat(this.chatsDirectory) : resumeChat(this.chatsDirectory, resume);
    const { settings, history } = held.chat;

    try {
      held.notices.forEach(this.warn);

      if (settings && settings.workspace !== this.configuration.root) {
        this.warn(
          `This chat last worked in ${settings.workspace}. It now works in ${this.configuration.root}.`,
        );
      }

      if (this.options.sandbox) {
        await this.requireSandbox(held.chat.id);
      }

      const session = this.addSession(held, await this.findModel(settings));

      return { status: session.status, messages: [...history.messages] };
    } catch (error) {
      held.release();

      throw error;
    }
  }

  async status(chatId: string): Promise<ChatStatus> {
    return this.session(chatId).status;
  }

  async send(chatId: string, text: string): Promise<TurnResult> {
    return this.session(chatId).send(text);
  }

  interrupt(chatId: string): void {
    this.sessions.get(chatId)?.interrupt();
  }

  async answer(questionId: string, answer: Answer): Promise<boolean> {
    return this.questions.answer(questionId, answer);
  }

  async listCommands(): Promise<CommandInfo[]> {
    const { describeCommands } = await import('./commands/index.ts');

    return describeCommands();
  }

  async runCommand(chatId: string, line: string): Promise<CommandResult> {
    const { runCommand } = await import('./commands/index.ts');
    const session = this.session(chatId);

    return runCommand(line, {
      session,
      configuration: this.configuration,
      ask: this.questions.asker(this.lifetime.signal, chatId),
      warn: this.warn,
      replaceChat: (): Promise<OpenedChat> => this.replaceChat(session),
    });
  }

  async close(): Promise<void> {
    const sessions = [...this.sessions.values()];

    this.lifetime.abort();
    this.sessions.clear();
    await Promise.all(sessions.map((session) => session.close()));
  }

  private readonly warn = (text: string): void =>
    this.events.emit({ type: 'notice', level: 'warning', text });

  private get configuration(): Configuration {
    if (!this.loaded) {
      throw new BananaError('internal', 'The engine has not been started.');
    }

    return this.loaded;
  }

  private get chatsDirectory(): string {
    return join(this.configuration.directories.config, 'chats');
  }

  private session(chatId: string): Session {
    const session = this.sessions.get(chatId);

    if (!session) {
      throw new BananaError('config', `The chat ${chatId} is not open.`);
    }

    return session;
  }

  private addSession(held: HeldChat, model: ActiveModel): Session {
    const { configuration, questions, events } = this;
    const session = new Session({ configuration, questions, emit: events.emit }, held, model);

    this.sessions.set(held.chat.id, session);

    return session;
  }

  private async replaceChat(old: Session): Promise<OpenedChat> {
    const session = this.addSession(createChat(this.chatsDirectory), old.model);

    Object.assign(session.stance, old.stance);
    this.sessions.delete(old.status.id);
    await old.close();

    return { status: session.status, messages: [] };
  }

  private async requireSandbox(chatId: string): Promise<void> {
    const workspace = openWorkspace(this.configuration, chatId);
    const sandbox = await workspace.sandboxAvailability().finally(() => workspace.close());

    if (!sandbox.available) {
      throw new BananaError('config', `Cannot start with --sandbox. ${sandbox.reason}`);
    }
  }

  private async findModel(resumed: ChatSettings | undefined): Promise<ActiveModel> {
    let selection = await selectModel(this.configuration, resumed);

    if (!selection && this.options.interactive) {
      const { runSetup } = await import('./setup.ts');

      selection = await runSetup(this.configuration, this.ask, this.warn);
    }

    if (!selection) {
      throw new BananaError('config', NO_MODEL);
    }

    selection.warnings.forEach(this.warn);

    return activateModel(this.configuration, selection);
  }
}

export function createEngine(options: EngineOptions): Client {
  return new Engine(options);
}
