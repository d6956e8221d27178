import type {
  ChatStatus,
  CommandResult,
  Mode,
  OpenedChat,
  Preferences,
  Prompt,
} from '../../../protocol/chat.ts';
import { type ChatState, NO_CHAT, reduceChat } from '../../../protocol/chat-state.ts';
import type { Client } from '../../../protocol/client/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import type { EngineEvent, TurnResult } from '../../../protocol/events.ts';
import type { Answer, Question } from '../../../protocol/questions.ts';

/** A path such as `/usr/bin/env` has a second slash, so it starts a message. */
const COMMAND = /^(?:!|\/[\p{L}\p{N}][\p{L}\p{N}_:-]*(?:\s|$))/u;
const EXIT_COMMAND = /^\/(?:exit|quit)$/i;
export const BACKGROUND_COMMAND = /^\/background$/i;
/** These only read, or set a switch, so they need not wait for the turn under way. */
const INSTANT_COMMAND =
  /^\/(?:(?:context|skills|copy|debug|yolo|agent|plan|ask)$|(?:help|mode|jobs)(?:\s|$))/i;

const NEXT_MODE: Partial<Record<Mode, Mode>> = { agent: 'plan', code: 'plan', plan: 'ask' };

interface Waiting {
  text: string;
  /** Present once the turn under way has been offered the text. Resolves to whether it took it. */
  offer?: Promise<boolean>;
}

/** What the dispatcher needs of a screen. */
export interface ChatView {
  /** Until it is, events wait while a language loads, so that the first question is in that language. */
  readonly isReady: boolean;
  adopt(preferences: Preferences): Promise<void>;
  /** The state has already taken the event in. */
  show(event: EngineEvent, state: ChatState): void;
  /** The oldest open question has changed. */
  ask(question: Question | undefined): void;
  /** Runs a command, and shows the line and its result. */
  present(line: string, run: () => Promise<CommandResult>): Promise<void>;
  /** Runs a command for which the view has a screen of its own. Undefined for any other. */
  runOwnCommand?(chatId: string, line: string): Promise<CommandResult> | undefined;
  /** Returns input that was never sent. */
  giveBack(texts: string[]): void;
  fail(message: string): void;
  /** A turn or a command has ended. */
  settled(): void;
  exit(): void;
}

/**
 * Stands between a screen and the engine. It keeps the chat's state, and sends what the user submits: as a turn, as
 * steering for the turn under way, or as a command.
 */
export class Dispatcher {
  state = NO_CHAT;
  isBusy = false;
  /** The chat has left this engine for a background process. */
  hasMoved = false;

  private waiting: Waiting[] = [];
  private turn: Promise<TurnResult> | undefined;
  private takesSteering = false;
  private isLeaving = false;
  private runningCommands = 0;
  private endJoinedTurn: ((result: TurnResult) => void) | undefined;
  private adopting: Promise<void> | undefined;
  /** The engine can interrupt only a chat's latest command, so they run one at a time. */
  private lastCommand: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: Client,
    private readonly view: ChatView,
  ) {}

  get queue(): string[] {
    return this.waiting.map(({ text }) => text);
  }

  get status(): ChatStatus | undefined {
    return this.state.status;
  }

  /** Starts on whatever was submitted before the chat was open. `missed` catches up with one that is joined. */
  begin(opened: OpenedChat, missed: readonly EngineEvent[] = []): void {
    const early = this.waiting.splice(0);

    this.enter(opened);
    missed.forEach(this.hear);
    this.waiting.unshift(...early);

    void this.work();
  }

  readonly hear = (event: EngineEvent): void => {
    if (this.adopting && !this.view.isReady) {
      void this.adopting.then(() => this.hear(event));

      return;
    }

    this.reduce(event);

    if (event.type === 'preferences') {
      this.adopting = this.view
        .adopt(event.preferences)
        .catch(this.report)
        .finally(() => {
          this.adopting = undefined;
        });
    }

    // The turn is not over, though it ends here.
    if (!this.hasMoved || event.type !== 'turn_end') {
      this.view.show(event, this.state);
    }

    if (event.type === 'turn_start') {
      void this.work();
    } else if (event.type === 'turn_end' && event.chatId === this.status?.id) {
      this.endJoinedTurn?.(event.result);
    } else if (event.type === 'moved') {
      this.hasMoved = true;
      this.isLeaving = true;
      this.view.exit();
    } else if (event.type === 'replaced' && event.chatId === this.status?.id && this.runningCommands === 0) {
      this.followReplacement(event.by).catch(this.report);
    }
  };

  readonly report = (error: unknown): void => this.view.fail(messageOf(error));

  /** The question closes here at once, so that the next key is not taken for a second answer. */
  answer(questionId: string, answer: Answer): void {
    this.reduce({ type: 'question_closed', questionId });
    this.client.answer(questionId, answer).catch(this.report);
  }

  async refreshStatus(): Promise<void> {
    const status = this.status && (await this.client.status(this.status.id));

    this.state = { ...this.state, status: status ?? this.status };
  }

  submit(text: string): void {
    // Nothing overtakes a command that waits: `/clear` and then a message means a message to the new chat.
    const chatId = this.takesSteering && this.waiting.every(({ offer }) => offer) && this.status?.id;

    if (this.isBusy && EXIT_COMMAND.test(text)) {
      this.view.exit();
    } else if (
      (chatId && INSTANT_COMMAND.test(text)) ||
      (this.canLeaveNow && BACKGROUND_COMMAND.test(text))
    ) {
      void this.attempt(() => this.runCommand(text)).then(() => this.view.settled());
    } else if (chatId && !COMMAND.test(text)) {
      this.steer(chatId, { text });
    } else {
      this.waiting.push({ text });

      void this.work();
    }
  }

  async cycleMode(): Promise<void> {
    await this.attempt(() =>
      this.inOrder(async ({ id }) => {
        const { mode } = await this.client.status(id);

        await this.client.runCommand(id, `/mode ${NEXT_MODE[mode] ?? 'agent'}`);
      }),
    );
  }

  /** It does not wait its turn among the commands, since one of those may be what runs the turn. */
  sendToBackground(): void {
    if (this.status) {
      this.client.runCommand(this.status.id, '/jobs background').catch(this.report);
    }
  }

  interrupt(): void {
    this.takesSteering = false;

    void this.giveBackWaiting();

    if (this.status) {
      this.client.interrupt(this.status.id);
    }
  }

  /** Ends the turn under way and waits for it, so that its receipt and cost are known before the screen closes. */
  async stop(): Promise<void> {
    this.waiting = [];
    this.interrupt();
    await this.turn?.catch(() => {});
  }

  /**
   * Leaves the turn to go on, and sends nothing more. Of what waited, `declined` was offered to the turn and not
   * taken, which is known only after waiting for that turn's end.
   */
  async letGo(waitsForTurn: boolean): Promise<{ declined: string[]; unoffered: string[] }> {
    const entries = this.waiting.splice(0);

    this.isLeaving = true;
    await (waitsForTurn && this.turn?.catch(() => {}));

    const taken = waitsForTurn ? await Promise.all(entries.map(({ offer }) => offer)) : [];

    return {
      declined: entries.filter((_, index) => taken[index] === false).map(({ text }) => text),
      unoffered: entries.filter(({ offer }) => !offer).map(({ text }) => text),
    };
  }

  /** `/background` overtakes what waits behind a turn. */
  private get canLeaveNow(): boolean {
    return this.takesSteering && this.status !== undefined;
  }

  /** Another client has put a chat in this one's place. */
  private followReplacement(id: string): Promise<void> {
    return this.view.present(`/chats ${id}`, async () => {
      const opened = await this.client.openChat({ id });

      this.enter(opened);

      return { opened };
    });
  }

  private reduce(event: EngineEvent): void {
    const [asked] = this.state.questions;

    this.state = reduceChat(this.state, event);

    if (this.state.questions[0] !== asked) {
      this.view.ask(this.state.questions[0]);
    }
  }

  private enter({ status, messages }: OpenedChat): void {
    const jobs = status.id === this.status?.id ? this.state.jobs : [];

    this.state = { ...this.state, status, jobs, hasMessages: messages.length > 0 };
  }

  private steer(chatId: string, entry: Waiting): void {
    this.waiting.push(entry);

    // A message that the engine refuses stays here, and is reported when it is sent as a turn.
    entry.offer = this.client.steer(chatId, entry.text).then(
      (taken) => {
        this.waiting = this.waiting.filter((other) => !taken || other !== entry);

        return taken;
      },
      () => false,
    );
  }

  private async giveBackWaiting(): Promise<void> {
    const entries = this.waiting.splice(0);
    const taken = await Promise.all(entries.map(({ offer }) => offer));

    this.view.giveBack(entries.filter((_, index) => !taken[index]).map(({ text }) => text));
  }

  /** A turn that began without us, as when a job has ended, is steered and waited for like our own. */
  private nextAction(): (() => Promise<void>) | undefined {
    if (this.state.isInTurn) {
      return (): Promise<void> =>
        this.follow(
          new Promise((resolve) => {
            this.endJoinedTurn = resolve;
          }),
        );
    }

    const next = this.waiting.shift();

    return (
      next &&
      ((): Promise<void> => (COMMAND.test(next.text) ? this.runCommand(next.text) : this.send(next.text)))
    );
  }

  /** Takes the next piece of work, and then the one after it. */
  private async work(): Promise<void> {
    const action = this.status && !this.isBusy && !this.isLeaving ? this.nextAction() : undefined;

    if (!action) {
      return;
    }

    this.isBusy = true;

    const succeeded = await this.attempt(action);

    if (!succeeded) {
      await this.giveBackWaiting();
    }

    this.isBusy = false;

    void this.work();

    this.view.settled();
  }

  private async attempt(action: () => Promise<unknown>): Promise<boolean> {
    try {
      await action();
      await this.refreshStatus();

      return true;
    } catch (error) {
      this.report(error);

      return false;
    }
  }

  private inOrder<Result>(action: (status: ChatStatus) => Promise<Result>): Promise<Result | undefined> {
    const result = this.lastCommand.then(() => this.status && action(this.status));

    this.lastCommand = result.catch(() => {});

    return result;
  }

  private async send(prompt: string | Prompt): Promise<void> {
    await (this.status && this.follow(this.client.send(this.status.id, prompt)));
  }

  private async follow(turn: Promise<TurnResult>): Promise<void> {
    this.turn = turn;
    this.takesSteering = true;

    const result = await turn.finally(() => {
      this.takesSteering = false;
    });

    await Promise.all(this.waiting.map(({ offer }) => offer));

    // What waits was written on the assumption that this turn would succeed.
    if (result.outcome === 'failed') {
      await this.giveBackWaiting();
    }
  }

  private async runCommand(line: string): Promise<void> {
    const run = ({ id }: ChatStatus): Promise<CommandResult> =>
      this.view.runOwnCommand?.(id, line) ?? this.client.runCommand(id, line);
    let result: CommandResult = {};

    await this.view.present(line, async () => {
      this.runningCommands += 1;
      result =
        (await this.inOrder(run).finally(() => {
          this.runningCommands -= 1;
        })) ?? {};

      if (result.opened) {
        this.enter(result.opened);
      }

      return result;
    });

    if (result.exit) {
      this.isLeaving = true;
      this.view.exit();
    } else if (result.send) {
      await this.send(result.send);
    }
  }
}
