/** A `Client` whose engine is another program, which it drives over the stdio protocol. It has one chat at a time. */

import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { ClientBase } from '../../engine/client-base.ts';
import { type Configuration, loadConfiguration } from '../../engine/configuration/configuration.ts';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { FolderTrust } from '../../engine/configuration/trust.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import type { Session } from '../../engine/session.ts';
import { Queue } from '../../platform/queue.ts';
import type {
  CommandInfo,
  CommandResult,
  OpenedChat,
  Preferences,
  Prompt,
  Suggestion,
} from '../../protocol/chat.ts';
import { NO_CHAT } from '../../protocol/chat-state.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { ServiceName } from '../../protocol/client/requests.ts';
import { BananaError, failureOf } from '../../protocol/errors.ts';
import type { TurnResult } from '../../protocol/events.ts';
import { Hosting } from './hosting.ts';
import { Link } from './link.ts';
import { connectModel, openLocalSession } from './local-session.ts';
import { findProgram } from './program.ts';
import { chatStartOf, refuseUnsupportedFlags, unsupported } from './request.ts';
import { listSaved, loadSaved } from './saved.ts';
import { RemoteTurn } from './turn.ts';

class Sidecar extends ClientBase implements Client {
  private readonly hosting = new Hosting(
    () => this.session(),
    (outcome) => this.turn?.noteModel(outcome),
  );
  private shared: { configuration: Configuration; link: Link } | undefined;
  /** `remoteId` is the engine's name for it. */
  private open: { session: Session; remoteId: string } | undefined;
  private turn: RemoteTurn | undefined;
  private command: AbortController | undefined;
  private readonly queue = new Queue();
  private readonly faults = new Set<string>();

  constructor(
    private readonly program: string,
    options: EngineOptions,
  ) {
    super(options);
  }

  protected async load(): Promise<Preferences | null> {
    const path = findProgram(this.program, this.options.host);

    refuseUnsupportedFlags(this.options);

    const configuration = await loadConfiguration(this.options, this.ask, this.warn);

    if (!configuration) {
      return null;
    }

    const link = new Link(path, configuration, {
      handlers: this.hosting.handlers,
      onEvent: (event): void => this.turn?.hear(event),
      onFault: (problem): void => this.reportFault(problem),
      onEnd: (failure): void => {
        this.turn?.fail(failure);

        void this.hosting.stopAll();
      },
    });

    this.shared = { configuration, link };

    return configuration.preferences;
  }

  async openChat({ resume, id }: { resume?: string | true; id?: string } = {}): Promise<OpenedChat> {
    const { questions, emit } = this;
    const { configuration, link } = this.started;
    const saved = resume === undefined ? undefined : await loadSaved(link, resume, configuration.root);
    const remoteId = saved?.id ?? id ?? randomUUID();
    const services = { configuration, questions, features: [], emit };
    const session = openLocalSession(services, remoteId, basename(this.program));

    if (resume !== undefined && !saved) {
      this.warn(configuration.say('The engine has no such saved chat. Starting a new one.'));
    }

    Object.assign(session.stance, this.open?.session.stance);
    await this.closeChat();
    this.open = { session, remoteId };
    this.states.set(session.chat.id, { ...NO_CHAT, status: session.status });

    return { status: session.status, messages: saved?.messages ?? [] };
  }

  send(chatId: string, prompt: string | Prompt): Promise<TurnResult> {
    return this.queue.add(() =>
      this.takeTurn(chatId, typeof prompt === 'string' ? { text: prompt } : prompt),
    );
  }

  /** The protocol has no way to reach a turn under way, so the message waits for the next. */
  async steer(): Promise<boolean> {
    return false;
  }

  async suggest(): Promise<Suggestion[]> {
    return [];
  }

  interrupt(): void {
    this.command?.abort();
    this.turn?.interrupt();

    void this.hosting.stopAll();
  }

  async listCommands(only?: 'prompts'): Promise<CommandInfo[]> {
    return only ? [] : (await import('./commands.ts')).describeCommands(this.forFeatures);
  }

  async runCommand(chatId: string, line: string): Promise<CommandResult> {
    const { runCommand } = await import('./commands.ts');
    const { configuration, link } = this.started;
    const session = this.session(chatId);

    this.command = new AbortController();

    const signal = AbortSignal.any([this.command.signal, this.lifetime.signal]);
    const context = {
      session,
      configuration,
      signal,
      ask: session.asker(signal),
      say: configuration.say,
      emit: session.emit,
      runCommand: (other: string): Promise<CommandResult> => this.runCommand(chatId, other),
      replaceChat: (resume?: string): Promise<OpenedChat> => this.openChat({ resume }),
      saveSettings: configuration.save.bind(configuration),
    };

    return runCommand(this.forFeatures, line, context, () => listSaved(link));
  }

  protected async loadService(name: ServiceName): Promise<object> {
    const load =
      name === 'review' &&
      (await import('../../features/review/index.ts')).reviewFeature(this.forFeatures).services?.review;

    if (!load) {
      throw unsupported(`The ${name} service`);
    }

    return load();
  }

  /** For the few features that work beside an external engine. */
  private get forFeatures(): FeatureServices {
    const { configuration } = this.started;

    return {
      configuration,
      client: this,
      trust: new FolderTrust(configuration),
      ask: this.ask,
      emit: this.emit,
      lifetime: this.lifetime.signal,
      servers: (): never[] => [],
      mentionResolvers: (): never[] => [],
      sessions: new Map(this.open && [[this.open.session.chat.id, this.open.session]]),
      session: (chatId: string): Session => this.session(chatId),
      closeChat: (): Promise<void> => this.closeChat(),
      saveSettings: configuration.save.bind(configuration),
      external: { connectModel },
    };
  }

  async close(): Promise<void> {
    this.lifetime.abort();
    this.interrupt();
    await this.queue.drained();
    await this.shared?.link.stop();
    await this.closeChat();
  }

  private async closeChat(): Promise<void> {
    const session = this.open?.session;

    this.open = undefined;
    this.states.clear();
    await this.hosting.stopAll();
    await session?.close().finally(() => session.models.close());
  }

  private async takeTurn(chatId: string, prompt: Prompt): Promise<TurnResult> {
    const session = this.session(chatId);
    const { configuration, link } = this.started;

    if (this.lifetime.signal.aborted) {
      return { outcome: 'interrupted' };
    }

    try {
      const params = chatStartOf(session, prompt);

      this.turn = new RemoteTurn(session, link, this.open?.remoteId ?? chatId);

      const result = await this.turn.run(params);
      const { sessionId } = this.turn;

      // The engine may have asked for more before it learned that the turn was over.
      if (result.outcome !== 'done') {
        await this.hosting.stopAll();
      }

      if (sessionId !== chatId) {
        this.open = { session, remoteId: sessionId };
        session.tellOnce('info', configuration.say('The engine saves this chat as {0}.', sessionId));
      }

      return result;
    } catch (error) {
      const result = { outcome: 'failed', failure: failureOf(error) } as const;

      session.emit({ type: 'turn_end', result });

      return result;
    } finally {
      this.turn = undefined;
    }
  }

  /** A wrapper script may print a line of its own, so that is no reason to give up. */
  private reportFault(problem: string): void {
    if (!this.faults.has(problem)) {
      this.faults.add(problem);
      this.warn(`The engine wrote a line that ${problem}, which is ignored.`);
    }
  }

  private get started(): { configuration: Configuration; link: Link } {
    if (!this.shared) {
      throw new BananaError('internal', 'The engine has not been started.');
    }

    return this.shared;
  }

  protected session(chatId?: string): Session {
    if (!this.open || (chatId !== undefined && chatId !== this.open.session.chat.id)) {
      throw new BananaError('closed', 'That chat is not open.');
    }

    return this.open.session;
  }
}

export function createSidecarClient(program: string, options: EngineOptions): Client {
  return new Sidecar(program, options);
}
