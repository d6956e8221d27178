/** A chat that is open: its model, workspace and permissions, and the queue of its turns. */

import { join } from 'node:path';
import type { Chat } from '../agent/log/chat.ts';
import { DEFAULT_MAX_STEPS } from '../agent/loop/limits.ts';
import { runTurn } from '../agent/loop/loop.ts';
import { chatsDirectory, createChat, type HeldChat } from '../agent/saved-chats/chat-store.ts';
import { ChatSecrets } from '../agent/secrets/chat-secrets.ts';
import type { Tool } from '../agent/tool.ts';
import { HANDED_OVER, record, type Turn } from '../agent/turn.ts';
import type { DialectName } from '../config/tool-names.ts';
import type { PermissionState, Policy } from '../permissions/policy.ts';
import { Queue } from '../platform/queue.ts';
import type { ChatStatus, Prompt } from '../protocol/chat.ts';
import { BananaError, failureOf } from '../protocol/errors.ts';
import type { Notice, TurnEvent, TurnResult } from '../protocol/events.ts';
import { typedTextOf, type UserMessage } from '../protocol/messages.ts';
import type { Ask } from '../protocol/questions.ts';
import type { Receipt } from '../protocol/receipt.ts';
import { resolveAlias } from '../tools/built-in/index.ts';
import { dialectOf, Translator } from '../tools/dialects/index.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ChatContext, ChildChat, ChildPlan } from './chat-context.ts';
import { type ChatParts, childParts, type SessionServices } from './chat-parts.ts';
import { openJournal } from './checkpoints.ts';
import type { Configuration } from './configuration/configuration.ts';
import { contextSize } from './context-size.ts';
import type { ChatFeature } from './feature.ts';
import type { ChatModels } from './models/chat-models.ts';
import { offeredTools, prepareTurn } from './turn-preparation.ts';
import { checkLength, composeMessage, Steering } from './user-message.ts';

/** A child has no user, so it leaves out what deals with the user's message and the end of the user's turn. */
function forChild(feature: ChatFeature, { purpose }: ChildPlan): ChatFeature {
  const left = ['screenPrompt', 'reviseDraft', 'reviseReply', 'afterTurn'];

  return Object.create(feature, {
    ...Object.fromEntries(left.map((name) => [name, { value: undefined }])),
    beforeEnd: { value: purpose === 'delegate' ? feature.beforeChildEnd : undefined },
  });
}

export class Session implements ChildChat {
  readonly configuration: Configuration;
  readonly permissionState: PermissionState;
  readonly workspace: Workspace;
  readonly policy: Policy;
  readonly models: ChatModels;
  readonly secrets: ChatSecrets;

  private readonly features: ChatFeature[];
  private readonly steering = new Steering((turn, prompt) => this.compose(turn, prompt));
  private readonly queue = new Queue();
  /** One for each turn that is running or waiting, oldest first. */
  private readonly turns: AbortController[] = [];
  private readonly told = new Set<string>();
  /** The texts of the turns that were sent and have not begun. */
  private readonly unsent = new Map<AbortSignal, string>();
  private isHandedOver = false;
  private preparedTurn: Turn | undefined;
  private isClosing = false;

  constructor(
    private readonly services: SessionServices,
    private readonly held: HeldChat,
    private readonly parts: ChatParts,
    readonly followsClear = false,
  ) {
    this.configuration = services.configuration;
    this.permissionState = parts.permissionState;
    this.workspace = parts.workspace;
    this.policy = parts.policy;
    this.models = parts.models;
    this.secrets = this.parent?.secrets ?? new ChatSecrets(this.workspace);
    this.features = services.features
      .flatMap((feature) => feature.attach?.(this) ?? [])
      .map((feature) => (parts.child ? forChild(feature, parts.child) : feature));
  }

  readonly emit = (event: TurnEvent): void => this.parts.emit(event);

  asker(signal: AbortSignal): Ask {
    return this.parts.asker(signal);
  }

  get parent(): ChatContext | undefined {
    return this.parts.child?.parent;
  }

  get isIndependent(): boolean {
    return this.parts.child?.isIndependent ?? false;
  }

  get label(): string | undefined {
    return this.parts.child?.label;
  }

  get root(): ChatContext {
    return this.parent?.root ?? this;
  }

  announce(): void {
    this.emit({ type: 'status', status: this.status });
  }

  get chat(): Chat {
    return this.held.chat;
  }

  get turn(): Turn {
    if (!this.preparedTurn) {
      throw new BananaError('internal', 'A tool was called outside a turn.');
    }

    return this.preparedTurn;
  }

  get isIdle(): boolean {
    return this.turns.length === 0 && !this.isClosing && !this.isHandedOver;
  }

  get steered(): AbortSignal {
    return this.steering.signal;
  }

  get dialect(): DialectName {
    const { dialect = 'auto' } = this.configuration.settings;

    return dialect === 'auto' ? dialectOf(this.models.active.origin.model) : dialect;
  }

  get status(): ChatStatus {
    const { id, title, spending } = this.held.chat;
    const { current, debug } = this.models;
    const { mode, yolo, guard } = this.permissionState;
    const edits = this.policy.sessionGrants.some(({ kind }) => kind === 'edits');

    return {
      id,
      title,
      workspace: this.workspace.root,
      provider: current.endpoint.server.vendor.id,
      model: current.model,
      mode,
      yolo,
      permissions: { guard, edits, sandbox: this.configuration.options.sandbox ?? false },
      debug,
      spending,
      context: contextSize(this.chat, this.models),
    };
  }

  send(prompt: Prompt): Promise<TurnResult> {
    checkLength(prompt.text);

    return this.queueTurn(prompt, true);
  }

  wake(title: string): Promise<TurnResult> {
    return this.queueTurn({ text: title }, false);
  }

  continueTurn(sofar: NonNullable<Turn['continued']>): Promise<TurnResult> {
    const prompt = this.chat.history.prompts.at(-1);

    return this.queueTurn({ text: prompt ? typedTextOf(prompt) : '' }, false, sofar);
  }

  async handOver(): Promise<string[]> {
    const unsent = [...this.unsent.values()];

    this.isHandedOver = true;

    for (const turn of this.turns) {
      turn.abort(HANDED_OVER);
    }

    await this.queue.drained();

    return unsent;
  }

  async run(prompt: Prompt, signal: AbortSignal): Promise<TurnResult> {
    const stop = (): void => this.interrupt();

    if (signal.aborted) {
      return { outcome: 'interrupted' };
    }

    signal.addEventListener('abort', stop);

    return this.send(prompt).finally(() => signal.removeEventListener('abort', stop));
  }

  openChild(plan: ChildPlan): ChildChat {
    const { configuration = this.configuration } = plan;
    const held = createChat(join(chatsDirectory(configuration.directories), 'children', this.root.chat.id));
    const parts = childParts({ ...plan, parent: this }, configuration, held.chat);

    return new Session({ ...this.services, configuration }, held, parts);
  }

  async steer(prompt: Prompt): Promise<boolean> {
    checkLength(prompt.text);

    return this.turns.length > 0 && this.steering.offer(prompt);
  }

  betweenTurns<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    if (this.turns.length > 0) {
      throw new BananaError('busy', `${name} cannot run during a turn. Stop the turn or let it end first.`);
    }

    return this.queue.add(work);
  }

  interrupt(): void {
    this.turns[0]?.abort();
  }

  async close(replacedBy?: 'clear' | 'resume'): Promise<void> {
    this.isClosing = true;

    for (const turn of this.turns) {
      turn.abort();
    }

    await this.queue.drained();
    await Promise.all(this.features.map((feature) => feature.close?.(replacedBy)));
    await this.parts.close();
    this.held.release();
  }

  private queueTurn(prompt: Prompt, isSent: boolean, continued?: Turn['continued']): Promise<TurnResult> {
    const controller = new AbortController();
    const { signal } = controller;

    if (this.isHandedOver) {
      return Promise.reject(new BananaError('closed', 'The chat has moved to the background.'));
    }

    this.turns.push(controller);

    if (isSent && prompt.id === undefined) {
      this.unsent.set(signal, prompt.text);
    }

    return this.queue.add(async (): Promise<TurnResult> => {
      this.unsent.delete(signal);

      return this.isHandedOver
        ? { outcome: 'interrupted' }
        : this.takeTurn(prompt, isSent, signal, continued);
    });
  }

  private async takeTurn(
    prompt: Prompt,
    isSent: boolean,
    signal: AbortSignal,
    continued: Turn['continued'],
  ): Promise<TurnResult> {
    const turn = this.newTurn(prompt.text, signal);
    const totalMs = prompt.timeLimitMs ?? (this.parent ? undefined : this.configuration.options.timeLimitMs);
    let result: TurnResult;

    if (totalMs) {
      turn.timeLimit = { totalMs, endsAt: Date.now() + totalMs };
    }

    turn.continued = continued;
    turn.emit({ type: 'turn_start' });

    try {
      await this.prepareTurn(turn, continued !== undefined && turn.chat.prefix !== undefined);

      if (isSent) {
        record(turn, await this.compose(turn, prompt));
        await this.models.routeTurn(signal);
      }

      result = await this.work(turn, prompt);

      if (result.outcome === 'interrupted' && signal.reason !== HANDED_OVER) {
        turn.chat.addNote(
          'The turn was interrupted here. Do not pick it up again unless the next message asks you to.',
        );
      }
    } catch (error) {
      result =
        signal.aborted && error === signal.reason
          ? { outcome: 'interrupted' }
          : { outcome: 'failed', failure: failureOf(error) };
    }

    const receipt = this.parts.child?.journal ? undefined : await this.closeJournal(turn, result);

    if (receipt) {
      const failed = receipt.checks.find(({ required, exitCode }) => required && exitCode !== 0);

      result = failed && result.outcome === 'done' ? { ...result, failedCheck: failed.command } : result;
      turn.emit({ type: 'receipt', receipt });
    }

    await turn.chat.file.flush();
    this.turns.shift();
    this.steering.giveBack();
    turn.emit({ type: 'turn_end', result });

    for (const feature of this.features) {
      feature.afterTurn?.(result);
    }

    return result;
  }

  private async closeJournal(turn: Turn, result: TurnResult): Promise<Receipt | undefined> {
    const additions: Partial<Receipt> = {};

    for (const feature of this.features) {
      Object.assign(additions, await feature.addToReceipt?.(turn, result));
    }

    const receipt = await turn.journal.close();

    return receipt && { ...receipt, ...additions };
  }

  private work(turn: Turn, prompt: Prompt): Promise<TurnResult> {
    for (const feature of this.features) {
      const work = feature.takeOver?.(turn, prompt);

      if (work) {
        return work;
      }
    }

    return runTurn(turn);
  }

  compose(turn: Turn, prompt: Prompt): Promise<UserMessage> {
    return composeMessage(turn, prompt, this.features);
  }

  newTurn(text: string, signal: AbortSignal): Turn {
    const { configuration } = this;
    const { child, models } = this.parts;
    const { chat } = this.held;

    return {
      chat,
      provider: models.provider,
      // Auto Mode and the fallbacks change the model within a turn.
      get origin(): Turn['origin'] {
        return models.active.origin;
      },
      workspace: this.workspace,
      policy: this.policy,
      journal: child?.journal ?? openJournal(this, text, signal),
      watchers: [this.steering, ...(child?.watchers ?? []), ...this.features],
      tools: [],
      dialect: new Translator('banana', []),
      resolveAlias,
      secrets: this.secrets,
      get keys(): readonly string[] {
        return this.secrets.keys;
      },
      maxSteps: configuration.settings.maxSteps ?? DEFAULT_MAX_STEPS,
      signal,
      ask: this.asker(signal),
      say: configuration.say,
      emit: this.emit,
    };
  }

  readonly tellOnce = (level: Notice['level'], text: string): void => {
    if (!this.told.has(text)) {
      this.told.add(text);
      this.emit({ type: 'notice', level, text });
    }
  };

  offeredTools(): Promise<Tool[]> {
    return offeredTools(this, this.features, this.parts.child);
  }

  async prepareTurn(turn: Turn, isMidTurn = false): Promise<void> {
    await prepareTurn(this, this.features, this.parts.child, turn, isMidTurn);
    this.preparedTurn = turn;
  }
}
