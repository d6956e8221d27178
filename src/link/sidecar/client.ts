/** An engine whose turns another program takes, which it drives over the stdio protocol. It has one chat at a time. */

import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { Engine } from '../../engine/engine.ts';
import type { Feature, FeatureServices } from '../../engine/feature.ts';
import type { Session } from '../../engine/session.ts';
import { reviewFeature } from '../../features/review/index.ts';
import { Queue } from '../../platform/queue.ts';
import type { CommandResult, OpenedChat, Preferences, Prompt } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import { BananaError, failureOf } from '../../protocol/errors.ts';
import type { TurnResult } from '../../protocol/events.ts';
import { Hosting } from './hosting.ts';
import { EngineLink } from './link.ts';
import { connectModel, unsavedChat } from './local-session.ts';
import { loadSaved } from './messages.ts';
import { findProgram } from './program.ts';
import { chatStartOf, refuseUnsupportedFlags } from './request.ts';
import { RemoteTurn } from './turn.ts';

/** All that works without the conversation, which the other program keeps to itself. */
function featureOf(services: FeatureServices, link: () => EngineLink): Feature {
  return {
    commands: async () => (await import('./commands.ts')).sidecarCommands(services, link()),
    services: reviewFeature({ ...services, external: { connectModel } }).services,
  };
}

class Sidecar extends Engine {
  private readonly hosting = new Hosting(
    () => this.session(this.chatId),
    (outcome) => this.turn?.noteModel(outcome),
  );
  private readonly queue = new Queue();
  private readonly faults = new Set<string>();
  private path = '';
  private opened: EngineLink | undefined;
  private chatId = '';
  /** The other program's name for the chat. */
  private remoteId = '';
  private turn: RemoteTurn | undefined;

  constructor(
    private readonly program: string,
    options: EngineOptions,
  ) {
    super(options, [(services): Feature => featureOf(services, () => this.link)]);
  }

  protected override async load(): Promise<Preferences | null> {
    this.path = findProgram(this.program, this.options.host);
    refuseUnsupportedFlags(this.options);

    return super.load();
  }

  override async openChat({ resume, id }: Parameters<Client['openChat']>[0] = {}): Promise<OpenedChat> {
    const { configuration, link } = this;
    const saved = resume === undefined ? undefined : await loadSaved(link, resume, configuration.root);
    const permissionState = this.sessions.get(this.chatId)?.permissionState;

    if (resume !== undefined && !saved) {
      this.warn(configuration.say('The engine has no such saved chat. Starting a new one.'));
    }

    await this.closeChat(this.chatId);
    this.chatId = saved?.id ?? id ?? randomUUID();
    this.remoteId = this.chatId;

    const session = this.addSession(...unsavedChat(configuration, this.chatId, basename(this.program)));

    Object.assign(session.permissionState, permissionState);

    return { status: session.status, messages: saved?.messages ?? [] };
  }

  override send(chatId: string, prompt: string | Prompt): Promise<TurnResult> {
    return this.queue.add(() =>
      this.takeTurn(chatId, typeof prompt === 'string' ? { text: prompt } : prompt),
    );
  }

  /** The protocol has no way to reach a turn under way, so the message waits for the next. */
  override async steer(): Promise<boolean> {
    return false;
  }

  override interrupt(): void {
    super.interrupt(this.chatId);
    this.turn?.interrupt();

    void this.hosting.stopAll();
  }

  override async close(): Promise<void> {
    this.lifetime.abort();
    this.interrupt();
    await this.queue.drained();
    await this.opened?.stop();
    await super.close();
  }

  override async runCommand(chatId: string, line: string): Promise<CommandResult> {
    const [typed = ''] = line.trim().split(/\s/, 1);

    if (!(await this.listCommands()).some(({ name }) => name === typed.toLowerCase())) {
      throw new BananaError(
        'not_found',
        this.configuration.say('There is no command {0} with an external engine. /help lists them.', typed),
      );
    }

    return super.runCommand(chatId, line);
  }

  protected override replaceChat(_old: Session, resume?: string): Promise<OpenedChat> {
    return this.openChat({ resume });
  }

  protected override async closeChat(chatId: string): Promise<void> {
    this.chatId = '';
    await this.hosting.stopAll();
    await super.closeChat(chatId);
  }

  private get link(): EngineLink {
    this.opened ??= new EngineLink(this.path, this.configuration, {
      handlers: this.hosting.handlers,
      onEvent: (event): void => this.turn?.hear(event),
      onFault: (problem): void => this.reportFault(problem),
      onEnd: (failure): void => {
        this.turn?.fail(failure);

        void this.hosting.stopAll();
      },
    });

    return this.opened;
  }

  private async takeTurn(chatId: string, prompt: Prompt): Promise<TurnResult> {
    const session = this.session(chatId);

    if (this.lifetime.signal.aborted) {
      return { outcome: 'interrupted' };
    }

    try {
      const params = chatStartOf(session, prompt);

      this.turn = new RemoteTurn(session, this.link, this.remoteId);

      const result = await this.turn.run(params);
      const { sessionId } = this.turn;

      // The engine may have asked for more before it learned that the turn was over.
      if (result.outcome !== 'done') {
        await this.hosting.stopAll();
      }

      if (sessionId !== chatId) {
        this.remoteId = sessionId;
        session.tellOnce('info', this.configuration.say('The engine saves this chat as {0}.', sessionId));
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
}

export function createSidecarClient(program: string, options: EngineOptions): Client {
  return new Sidecar(program, options);
}
