/** The front end of a background chat. It has no screen: it keeps the chat's limits, and waits for clients. */
import { loadLanguage } from '../../i18n/language.ts';
import { overriding } from '../../link/calls.ts';
import type { Order } from '../../platform/background-chats.ts';
import type { Mode } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { RequestName } from '../../protocol/client/requests.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import { countRunning } from '../../protocol/jobs.ts';
import type { Question } from '../../protocol/questions.ts';
import { diagnosticPrinter, onOutsideStop, printDiagnostic } from '../headless.ts';
import { Deadlines } from '../run/deadlines.ts';
import { approvalFor, performTask, type RunOptions, turnLimits } from '../run/main.ts';
import { fillCommand } from '../typed-command.ts';

const IDLE_EXIT_MS = 30 * 60_000;
const NO_LIMITS = { timeout: 0, idleAbort: 0, thinkingAbort: 0, nudgeTimeout: 0, autoApprove: false };

/** What happens to the chat, for the process that holds it. */
export interface HostObserver {
  /** The chat is listed, and its first message is saved. */
  ready(chatId: string): void;
  /** The chat is about to close, or has reached a state that must outlast a kill. */
  save(chatId: string, problem: string | undefined): Promise<void>;
}

export class BackgroundHost {
  private chatId: string;
  private readonly options: RunOptions;
  private mode: Mode = 'agent';
  private isOpen = false;
  private isDoingTask = false;
  private isTaskTurnNext = false;
  private clients = 0;
  private people = 0;
  private problem: string | undefined;
  private deadlines: Deadlines | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private end: (exitCode: number) => void = () => {};

  constructor(
    private readonly client: Client,
    private readonly order: Order,
    private readonly observer: HostObserver,
  ) {
    this.chatId = order.chatId;
    this.options = { ...NO_LIMITS, ...order.flags };
  }

  /** The engine as one attached client sees it, until `closed`. It is not shown what this host answers itself. */
  admit(closed: Promise<unknown>): Client {
    const { client } = this;

    this.clients += 1;
    this.restartIdleTimer();
    void closed.then(() => {
      this.clients -= 1;
      this.restartIdleTimer();
    });

    const subscribe: Client['subscribe'] = (listener, presence) => {
      const person = presence?.interactive ? 1 : 0;
      const unsubscribe = client.subscribe((event, sequence) => {
        if (event.type !== 'question' || !this.answersItself(event.question)) {
          listener(event, sequence);
        }
      }, presence);

      this.people += person;

      return (): void => {
        this.people -= person;
        unsubscribe();
      };
    };

    const request = async (name: RequestName, ...rest: unknown[]): Promise<unknown> => {
      const result = await Reflect.apply(client.request, client, [name, ...rest]);

      return name === 'background.outcome' && this.options.autoApprove
        ? [...result, await this.autoApproveNotice()]
        : result;
    };

    return overriding(client, { subscribe, request: request as Client['request'] });
  }

  /** Resolves to the exit code, once the chat has been stopped or has been idle for long enough. */
  async run(): Promise<number> {
    const ended = new Promise<number>((resolve) => {
      this.end = resolve;
    });

    onOutsideStop(({ exitCode }) => this.end(exitCode));
    this.client.subscribe(diagnosticPrinter());
    this.client.subscribe((event) => this.hear(event));

    try {
      return await Promise.race([ended, this.open().then(() => ended)]);
    } finally {
      clearTimeout(this.idleTimer);
      await this.save();
      this.isOpen = false;
    }
  }

  private async open(): Promise<void> {
    const { client, chatId, order } = this;
    const { moved, task, problem } = order;

    if (!(await client.start())) {
      throw new BananaError(
        'stopped',
        "The project's settings have changed. Open a chat there to look at them.",
      );
    }

    await (moved && client.request('settings.adopt', moved.settings));

    const { status } = await client.openChat({ id: chatId, alone: true, midTurn: moved?.turn !== undefined });

    this.mode = status.mode;
    this.isOpen = true;

    // Where questions wait for a person, the model may ask its own.
    client.subscribe(() => {}, { interactive: !this.options.autoApprove });

    await (problem && this.report(problem));
    await (moved && client.request('background.moveIn', moved));

    for (const text of moved?.queued ?? []) {
      await client.request('background.deliver', { chatId, text });
    }

    await (task && this.begin(task));
    await this.save();
    await client.request('background.list', { chatId });
    this.restartIdleTimer();
    this.observer.ready(chatId);
  }

  /** Resolves when the first message is in the log, or the turn cannot get that far by itself. */
  private async begin({ prompt, review }: NonNullable<Order['task']>): Promise<void> {
    const { client, chatId, options } = this;
    const filled = await fillCommand(client, chatId, prompt, printDiagnostic);
    let unsubscribe = (): void => {};
    const begun = new Promise<void>((resolve) => {
      unsubscribe = client.subscribe(({ type }) => ['message', 'question'].includes(type) && resolve());
    });

    this.isDoingTask = review !== undefined;

    const report = (text: string): void => void this.report(text);
    const beforeTurn = (): void => {
      this.isTaskTurnNext = true;
    };
    const work = review
      ? performTask(client, chatId, filled, review, options, { beforeTurn, reportStop: report })
      : client.send(chatId, filled);

    void work
      .catch((error: unknown) => report(messageOf(error)))
      .then(() => {
        this.isDoingTask = false;
      });
    await Promise.race([begun, work]).finally(unsubscribe);
  }

  /** Nothing else on the screen would tell one who attaches that they will not be asked. */
  private async autoApproveNotice(): Promise<EngineEvent> {
    const say = await loadLanguage((await this.client.start())?.language ?? 'en');

    return { type: 'notice', level: 'info', text: say('This chat approves its own requests, as run does.') };
  }

  /** With `--auto-approve`, what only a person may approve is denied unless one is attached. */
  private answersItself(question: Question): boolean {
    const isRoutine = question.kind === 'approve' && !question.personOnly;

    return !this.isOpen || (this.options.autoApprove && (isRoutine || this.people === 0));
  }

  private hear(event: EngineEvent): void {
    if (event.type === 'question' && this.answersItself(event.question)) {
      const { question } = event;
      const isApproval = this.isOpen && question.kind === 'approve';

      void this.client.answer(question.id, isApproval ? approvalFor(question, true) : null);
    } else if (event.type === 'replaced') {
      this.chatId = event.by;
      void this.client.request('background.list', { chatId: event.by }).catch(() => {});
    } else if (event.type === 'turn_start') {
      this.problem = undefined;
      this.deadlines = this.isTaskTurnNext ? undefined : this.limitTurn();
      this.isTaskTurnNext = false;
    } else if (event.type === 'turn_end' && event.result.outcome === 'failed') {
      this.problem = event.result.failure.message;
    }

    if (event.type === 'status') {
      this.mode = event.status.mode;
    }

    this.deadlines?.observe(event);

    if (['turn_start', 'turn_end', 'replaced'].includes(event.type)) {
      void this.save();
    }

    if (['turn_end', 'jobs', 'question_closed'].includes(event.type)) {
      this.restartIdleTimer();
    }
  }

  private limitTurn(): Deadlines {
    return new Deadlines(turnLimits(this.options, this.mode), '--timeout', ({ message }) => {
      this.client.interrupt(this.chatId);
      void this.report(message);
    });
  }

  private async report(text: string): Promise<void> {
    // A failure of the turn has been told already.
    if (text !== this.problem) {
      this.problem = text;
      await this.client.request('background.report', { chatId: this.chatId, text }).catch(() => {});
      await this.save();
    }
  }

  private async save(): Promise<void> {
    if (this.isOpen) {
      await this.observer
        .save(this.chatId, this.problem)
        .catch((error: unknown) => printDiagnostic(messageOf(error)));
    }
  }

  /** The timer also keeps the process alive. */
  private restartIdleTimer(): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = this.isOpen ? setTimeout(() => void this.exitIfIdle(), IDLE_EXIT_MS) : undefined;
  }

  private async exitIfIdle(): Promise<void> {
    const { isInTurn, questions, jobs } = (await this.client.snapshot(this.chatId, 0)).state;

    if (isInTurn || this.isDoingTask || this.clients + questions.length + countRunning(jobs) > 0) {
      this.restartIdleTimer();
    } else {
      this.end(0);
    }
  }
}
