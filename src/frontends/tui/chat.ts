import type { ChatStatus, Client, OpenedChat } from '../../protocol/client.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { EngineEvent, Progress, TurnResult } from '../../protocol/events.ts';
import { loadLanguage } from '../../protocol/language.ts';
import { textOf } from '../../protocol/messages.ts';
import { Composer } from './composer.ts';
import type { Conversation } from './conversation/conversation.ts';
import { QuestionQueue } from './questions/question-queue.ts';
import type { Screen } from './screen.ts';
import type { Transcript } from './transcript.ts';

/** A path such as `/usr/bin/env` has a second slash, so it starts a message. */
const COMMAND = /^\/[a-z][\w:-]*(?:\s|$)/i;
/** The commands that do not wait for the turn under way. */
const EXIT_COMMAND = /^\/(?:exit|quit)$/i;

/** The scrollback is never cleared, so the turns that were taken back stay above this. */
const REWOUND = 'The model now sees only what follows this line.';

/** Connects the parts of the screen to the engine: input goes in one piece at a time, and events come out. */
export class Chat {
  readonly composer: Composer;
  readonly questions: QuestionQueue;
  /** Input that waits its turn. It is held here, not in the engine, so that Esc can give it back. */
  readonly queue: string[] = [];

  conversation: Conversation | undefined;
  status: ChatStatus | undefined;
  progress: Progress | null = null;
  hasMessages = false;
  isBusy = false;

  private turn: Promise<TurnResult> | undefined;

  constructor(
    private readonly client: Client,
    private readonly screen: Screen,
    private readonly transcript: Transcript,
    readonly exit: () => void,
  ) {
    this.composer = new Composer(screen, transcript.theme);
    this.composer.onSubmit = (text): void => this.submit(text);

    this.questions = new QuestionQueue(screen, {
      transcript,
      answer: (id, answer): void => void client.answer(id, answer).catch((error) => this.report(error)),
      interrupt: (): void => this.interrupt(),
      showForApproval: (question): number => this.conversation?.showForApproval(question) ?? 0,
    });
  }

  /** Starts the engine and opens the chat. The first frame is already up, so this may load what it needs. */
  async open(resume: string | true | undefined): Promise<void> {
    const [preferences, { Conversation }] = await Promise.all([
      this.client.start(),
      import('./conversation/conversation.ts'),
    ]);

    if (!preferences) {
      return this.exit();
    }

    this.transcript.theme.name = preferences.theme;
    this.transcript.theme.say = await loadLanguage(preferences.language);
    this.conversation = new Conversation(this.transcript, preferences.markdown, () =>
      this.screen.requestRender(),
    );
    this.composer.offerCommands(await this.client.listCommands());
    this.show(await this.client.openChat({ resume }));
    this.composer.connect({
      suggest: async (query) => (this.status ? this.client.suggest(this.status.id, query) : []),
      historyPath: preferences.historyPath,
      env: this.transcript.theme.env,
      suspend: (work) => this.screen.suspend(work),
    });

    void this.work();
  }

  handle(event: EngineEvent): void {
    if (event.type === 'question') {
      this.questions.add(event.question);
    } else if (event.type === 'question_closed') {
      this.questions.remove(event.questionId);
    } else if (event.type === 'notice') {
      this.transcript.notice(event);
    } else if (event.type === 'progress') {
      this.progress = event.progress;
    } else if (event.type === 'usage' && this.status) {
      this.status = { ...this.status, spending: event.spending };
    } else if (event.type !== 'preferences' && event.chatId === this.status?.id) {
      this.hasMessages ||= event.type === 'message';
      this.conversation?.handle(event);

      if (this.status?.debug && event.type === 'message' && event.message.role === 'tool') {
        this.transcript.notice({ level: 'info', text: textOf(event.message) });
      }
    }

    this.screen.requestRender();
  }

  interrupt(): void {
    this.composer.giveBack(this.queue.splice(0));

    if (this.status) {
      this.client.interrupt(this.status.id);
    }
  }

  /** Ends the turn under way and waits for it, so that its receipt and cost are known before the screen closes. */
  async stop(): Promise<void> {
    this.queue.length = 0;
    this.interrupt();
    await this.turn?.catch(() => {});
  }

  private show({ status, messages }: OpenedChat): void {
    this.status = status;
    this.hasMessages = messages.length > 0;
    this.conversation?.replay(messages);

    for (const message of messages) {
      if (message.role === 'user' && !message.note) {
        this.composer.addToHistory(textOf(message));
      }
    }

    this.screen.requestRender();
  }

  private submit(text: string): void {
    this.questions.noteSubmit();

    if (this.isBusy && EXIT_COMMAND.test(text)) {
      this.exit();
    } else if (text !== '') {
      this.composer.addToHistory(text);
      this.queue.push(text);

      void this.work();
    }
  }

  /** Takes the next piece of input from the queue, and then the one after it. */
  private async work(): Promise<void> {
    const chatId = this.status?.id;
    const text = chatId && !this.isBusy ? this.queue.shift() : undefined;

    if (chatId === undefined || text === undefined) {
      return;
    }

    this.isBusy = true;

    try {
      await (COMMAND.test(text) ? this.runCommand(chatId, text) : this.send(chatId, text));
      this.status = await this.client.status(this.status?.id ?? chatId);
    } catch (error) {
      this.report(error);
      this.composer.giveBack(this.queue.splice(0));
    }

    this.isBusy = false;
    this.screen.requestRender();

    void this.work();
  }

  private async send(chatId: string, text: string): Promise<void> {
    this.turn = this.client.send(chatId, text);

    const { outcome } = await this.turn;

    // What was queued was written on the assumption that this turn would succeed.
    if (outcome === 'failed') {
      this.composer.giveBack(this.queue.splice(0));
    }
  }

  private async runCommand(chatId: string, line: string): Promise<void> {
    this.transcript.userInput(line);

    const { opened, diff, text, draft, exit } = await this.client.runCommand(chatId, line);

    if (opened) {
      this.transcript.notice({ level: 'info', text: opened.status.id === chatId ? REWOUND : 'New chat.' });
      this.show(opened);
    }

    if (diff) {
      this.conversation?.showDiff(diff);
    }

    if (draft) {
      this.composer.giveBack([draft]);
    }

    if (text) {
      this.transcript.text(text);
    }

    if (exit) {
      this.queue.length = 0;
      this.exit();
    }
  }

  private report(error: unknown): void {
    this.transcript.failure(messageOf(error));
  }
}
