import { loadLanguage } from '../../../i18n/language.ts';
import type { CommandResult, OpenedChat, Preferences } from '../../../protocol/chat.ts';
import type { Client } from '../../../protocol/client/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import type { EngineEvent } from '../../../protocol/events.ts';
import type { Answer, Question } from '../../../protocol/questions.ts';
import { plainText } from '../../plain-text.ts';
import { Attention } from '../controls/attention.ts';
import { copyToClipboard } from '../controls/clipboard.ts';
import { type ChatView, Dispatcher } from '../controls/dispatcher.ts';
import { replayOf } from '../controls/replay.ts';
import type { Theme } from '../display/theme.ts';
import { LineInput } from './line-input.ts';
import { Narrator } from './narrator.ts';
import { plainQuestion } from './questions.ts';

const PROMPT = '> ';

function write(text: string): void {
  process.stdout.write(text);
}

/** The chat as lines that are only ever added to, for a screen reader or a terminal that cannot move its cursor. */
export class PlainChat implements ChatView {
  readonly dispatcher: Dispatcher;

  private readonly input = new LineInput(
    (line) => this.read(line),
    (maxBytes) => this.refuseCutLine(maxBytes),
  );
  private readonly narrator: Narrator;
  private readonly attention: Attention;
  private questions: Question[] = [];
  private isAtPrompt = false;
  private isWarned = false;
  private isClosed = false;
  private toldStatus = '';
  /** Present while a language loads. Before the chat is open, questions wait for it. */
  private adopting: Promise<void> | undefined;

  constructor(
    private readonly client: Client,
    private readonly theme: Theme,
    readonly exit: () => void,
  ) {
    this.dispatcher = new Dispatcher(client, this);
    this.narrator = new Narrator(theme, (text) => this.print(text));
    this.attention = new Attention(theme, write);
  }

  async adopt({ language, notifications }: Preferences): Promise<void> {
    this.attention.isEnabled = notifications;
    this.theme.say = await loadLanguage(language);
  }

  async open(resume: string | true | undefined): Promise<void> {
    const opened = await this.client.openChat({ resume });

    this.replay(opened, undefined);
    this.dispatcher.begin(opened.status, opened.messages.length > 0);
    this.settled();
  }

  close(): void {
    write(this.isAtPrompt ? '\n' : '');
    this.isAtPrompt = false;
    this.isClosed = true;
    this.input.close();
  }

  print(text: string): void {
    if (text !== '') {
      write(`${this.isAtPrompt ? '\n' : ''}${plainText(text)}\n`);
      this.isAtPrompt = false;
    }
  }

  handle(event: EngineEvent): void {
    if (this.adopting && !this.dispatcher.status) {
      void this.adopting.then(() => this.handle(event));

      return;
    }

    this.dispatcher.observe(event);
    this.attention.observe(event);

    const { status } = this.dispatcher;

    if (event.type === 'question') {
      this.questions.push(event.question);

      if (this.questions.length === 1) {
        this.ask();
      }
    } else if (event.type === 'question_closed') {
      this.forget(event.questionId);
    } else if (event.type === 'preferences') {
      this.adopting = this.adopt(event.preferences)
        .catch((error) => this.fail(messageOf(error)))
        .finally(() => {
          this.adopting = undefined;
        });
    } else if (event.type === 'notice' || event.type === 'progress' || event.chatId === status?.id) {
      this.narrator.handle(event, status?.debug ?? false);
    }
  }

  /** Ctrl+C, which here also does what Esc does on the full screen. */
  interrupt(): void {
    const [question] = this.questions;

    this.isAtPrompt = true;

    if (question && question.kind !== 'approve') {
      this.answer(question, null);
    } else if (this.isWarned) {
      this.exit();
    } else if (this.dispatcher.isBusy) {
      this.dispatcher.interrupt();
    } else {
      this.isWarned = true;
      this.print(this.theme.say('Press {0} again to exit', 'Ctrl+C'));
      this.prompt();
    }
  }

  async present(_line: string, run: () => Promise<CommandResult>): Promise<void> {
    const previousId = this.dispatcher.status?.id;
    const { opened, diff, markdown, text, copy, draft } = await run();

    if (opened) {
      this.replay(opened, previousId);
    }

    for (const part of [diff, markdown, text]) {
      this.print(part?.trimEnd() ?? '');
    }

    this.print(copy === undefined ? '' : await copyToClipboard(copy, this.theme, write));
    this.giveBack(draft ? [draft] : []);
  }

  giveBack(texts: string[]): void {
    for (const text of texts) {
      this.print(this.theme.say('Not sent: {0}', text));
    }
  }

  fail(message: string): void {
    this.print(this.theme.say('Error: {0}', message));
  }

  /** There is no status bar, so what it would show is told when it changes. */
  settled(): void {
    const { status, isBusy } = this.dispatcher;

    if (!status || this.isClosed) {
      return;
    }

    const { provider, model, mode, yolo } = status;
    const text = this.theme.say(
      'Model: {0}. Mode: {1}.',
      `${provider}/${model}`,
      yolo ? `${mode}, YOLO` : mode,
    );

    this.print(text === this.toldStatus ? '' : text);
    this.toldStatus = text;

    if (!isBusy && this.questions.length === 0) {
      this.prompt();
    }
  }

  private replay(opened: OpenedChat, previousId: string | undefined): void {
    const { remarks, messages } = replayOf(opened, previousId, this.theme.say);

    this.print(remarks.join('\n'));
    this.narrator.replay(messages);
  }

  private prompt(): void {
    write(this.isAtPrompt ? '' : PROMPT);
    this.isAtPrompt = true;
  }

  private ask(): void {
    const [question] = this.questions;

    this.input.hideTyping(question?.kind === 'text' && question.secret === true);

    if (question) {
      const { lines, hint } = plainQuestion(question, this.theme.say);

      this.print([...lines, hint].join('\n'));
      this.prompt();
    }
  }

  private forget(questionId: string): void {
    const wasAsked = this.questions[0]?.id === questionId;

    this.questions = this.questions.filter(({ id }) => id !== questionId);

    if (wasAsked) {
      this.ask();
    }
  }

  private answer({ id }: Question, answer: Answer): void {
    this.forget(id);
    this.client.answer(id, answer).catch((error) => this.fail(messageOf(error)));
  }

  private read(line: string | null): void {
    const [question] = this.questions;

    // The Enter that ends a secret is not echoed either.
    write(question?.kind === 'text' && question.secret ? '\n' : '');
    this.isAtPrompt = false;
    this.isWarned = false;
    this.attention.noteKey();

    if (question) {
      this.readAnswer(question, line);
    } else if (line) {
      this.dispatcher.submit(line);
      this.print(this.dispatcher.queue.at(-1) === line ? this.theme.say('Queued: {0}', line) : '');
    } else {
      this.settled();
    }
  }

  private refuseCutLine(maxBytes: number): void {
    this.isAtPrompt = false;
    this.fail(
      this.theme.say(
        'The terminal cut a line at {0} bytes, so nothing was sent. Break it up, or mention a file.',
        maxBytes,
      ),
    );
    this.prompt();
  }

  private readAnswer(question: Question, line: string | null): void {
    const { read, hint } = plainQuestion(question, this.theme.say);
    const answer = line === null ? null : read(line);

    if (answer === undefined) {
      this.print(hint);
      this.prompt();
    } else {
      this.answer(question, answer);
    }
  }
}
