/** A chat that is open: its model, workspace and permissions, and the queue of its turns. */
import { isDeepStrictEqual } from 'node:util';
import { brief } from '../agent/briefing.ts';
import type { Chat } from '../agent/chat.ts';
import type { HeldChat } from '../agent/chat-store.ts';
import { Journal } from '../agent/journal.ts';
import { DEFAULT_MAX_STEPS } from '../agent/limits.ts';
import { runTurn } from '../agent/loop.ts';
import type { Tool } from '../agent/tool.ts';
import { record, type Turn } from '../agent/turn.ts';
import type { Policy, Stance } from '../permissions/policy.ts';
import type { ChatStatus } from '../protocol/client.ts';
import { BananaError, failureOf } from '../protocol/errors.ts';
import type { EngineEvent, Notice, TurnEvent, TurnResult } from '../protocol/events.ts';
import type { ChatSettings } from '../protocol/log.ts';
import { BUILT_IN_TOOLS, resolveAlias } from '../tools/index.ts';
import type { Recording } from '../workspace/checkpoints/recording.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { deliverNotes, startRecording } from './checkpoints.ts';
import type { Configuration } from './configuration.ts';
import { knownKeys } from './keys.ts';
import { ChatModels, type Choice } from './models/chat-models.ts';
import { createPolicy, startingStance } from './permissions.ts';
import type { Questions } from './questions.ts';
import { openWorkspace } from './workspace.ts';

const MAX_MESSAGE_CHARACTERS = 10_000_000;

export interface SessionServices {
  configuration: Configuration;
  questions: Questions;
  emit(event: EngineEvent): void;
}

export class Session {
  readonly stance: Stance;
  readonly workspace: Workspace;
  readonly policy: Policy;
  readonly models: ChatModels;

  private queue: Promise<unknown> = Promise.resolve();
  /** One for each turn that is running or waiting, oldest first. */
  private readonly turns: AbortController[] = [];
  private readonly told = new Set<string>();

  constructor(
    private readonly services: SessionServices,
    private readonly held: HeldChat,
    choice: Choice,
  ) {
    const { configuration } = services;
    const emit = (event: TurnEvent): void => services.emit({ ...event, chatId: held.chat.id });

    this.stance = startingStance(configuration, held.chat);
    this.workspace = openWorkspace(configuration, held.chat.id);
    this.models = new ChatModels(configuration, held.chat, choice, emit);
    this.policy = createPolicy({
      configuration,
      workspace: this.workspace,
      stance: this.stance,
      models: this.models,
      emit,
    });
  }

  get chat(): Chat {
    return this.held.chat;
  }

  get status(): ChatStatus {
    const { id, spending } = this.held.chat;
    const { current, debug } = this.models;
    const { mode, yolo } = this.stance;

    return {
      id,
      workspace: this.workspace.root,
      provider: current.endpoint.server.vendor.id,
      model: current.model,
      mode,
      yolo,
      debug,
      spending,
    };
  }

  send(text: string): Promise<TurnResult> {
    if (text.trim() === '' || text.length > MAX_MESSAGE_CHARACTERS) {
      throw new BananaError('config', 'A message must have some text, and at most 10 million characters.');
    }

    const controller = new AbortController();
    const result = this.queue.then(() => this.takeTurn(text, controller.signal));

    this.turns.push(controller);
    this.queue = result.catch(() => {});

    return result;
  }

  /** Refuses while a turn runs, and holds back any turn that is sent meanwhile. `name` is for the refusal. */
  betweenTurns<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    if (this.turns.length > 0) {
      throw new BananaError('config', `${name} cannot run during a turn. Stop the turn or let it end first.`);
    }

    const result = this.queue.then(work);

    this.queue = result.catch(() => {});

    return result;
  }

  interrupt(): void {
    this.turns[0]?.abort();
  }

  async close(): Promise<void> {
    for (const turn of this.turns) {
      turn.abort();
    }

    await this.queue;
    await this.workspace.close();
    this.held.release();
  }

  private async takeTurn(text: string, signal: AbortSignal): Promise<TurnResult> {
    const turn = this.assembleTurn(text, signal);
    let result: TurnResult;

    turn.emit({ type: 'turn_start' });

    try {
      this.bringUpToDate(turn);
      record(turn, { role: 'user', content: [{ type: 'text', text }] });
      await this.models.routeTurn(signal);

      const keys = await knownKeys(this.services.configuration);

      result = await runTurn({ ...turn, keys, origin: this.models.active.origin });

      if (result.outcome === 'interrupted') {
        turn.chat.addNote(
          'The turn was interrupted here. Do not pick it up again unless the next message asks you to.',
        );
      }
    } catch (error) {
      result = { outcome: 'failed', failure: failureOf(error) };
    }

    const receipt = await turn.journal.close();

    if (receipt) {
      turn.emit({ type: 'receipt', receipt });
    }

    await turn.chat.file.flush();
    this.turns.shift();
    turn.emit({ type: 'turn_end', result });

    return result;
  }

  private assembleTurn(text: string, signal: AbortSignal): Turn {
    const { configuration, questions, emit } = this.services;
    const { chat } = this.held;

    return {
      chat,
      provider: this.models.provider,
      origin: this.models.active.origin,
      workspace: this.workspace,
      policy: this.policy,
      journal: new Journal({
        chat,
        workspace: this.workspace,
        signal,
        startRecording: (): Promise<Recording> => startRecording(configuration, chat.id, text, signal),
        tellOnce: this.tellOnce,
      }),
      tools: this.offeredTools(),
      resolveAlias,
      keys: [],
      maxSteps: configuration.settings.maxSteps ?? DEFAULT_MAX_STEPS,
      signal,
      ask: questions.asker(signal, chat.id),
      emit: (event: TurnEvent): void => emit({ ...event, chatId: chat.id }),
    };
  }

  private readonly tellOnce = (level: Notice['level'], text: string): void => {
    if (!this.told.has(text)) {
      this.told.add(text);
      this.services.emit({ type: 'notice', level, text, chatId: this.chat.id });
    }
  };

  private offeredTools(): Tool[] {
    const withheld = [
      ...(this.stance.mode === 'ask' ? ['write_file', 'patch_file'] : []),
      ...(this.services.configuration.settings.usePatchFile === false ? ['patch_file'] : []),
    ];

    return BUILT_IN_TOOLS.filter((tool) => !withheld.includes(tool.name));
  }

  private bringUpToDate({ chat, tools }: Turn): void {
    const situation = { mode: this.stance.mode, workspace: this.workspace.root };
    const settings: ChatSettings = { ...this.models.remembered, ...situation };

    chat.closeUnansweredCalls();

    if (!isDeepStrictEqual(settings, chat.settings)) {
      chat.append({ type: 'settings', settings });
    }

    brief(chat, { ...situation, interactive: this.services.configuration.options.interactive }, tools);
    deliverNotes(this.services.configuration, chat);
  }
}
