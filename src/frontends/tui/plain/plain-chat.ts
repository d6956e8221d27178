import { loadLanguage } from '../../../i18n/language.ts';
import type { CommandResult, OpenedChat, Preferences } from '../../../protocol/chat.ts';
import type { ChatState } from '../../../protocol/chat-state.ts';
import type { Client } from '../../../protocol/client/client.ts';
import type { EngineEvent } from '../../../protocol/events.ts';
import { countRunning } from '../../../protocol/jobs.ts';
import type { Question } from '../../../protocol/questions.ts';
import { plainText } from '../../plain-text.ts';
import { Attention } from '../controls/attention.ts';
import { copyToClipboard } from '../controls/clipboard.ts';
import { BACKGROUND_COMMAND, type ChatView, Dispatcher } from '../controls/dispatcher.ts';
import type { ChatOptions } from '../controls/lifetime.ts';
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
  private isAtPrompt = false;
  private isWarned = false;
  private isClosed = false;
  private toldStatus = '';
  private toldJobs = 0;

  constructor(
    private readonly client: Client,
    private readonly theme: Theme,
    readonly exit: () => void,
  ) {
    this.dispatcher = new Dispatcher(client, this);
    this.narrator = new Narrator(theme, (text) => this.print(text));
    this.attention = new Attention(theme, write);
  }

  get isReady(): boolean {
    return this.dispatcher.status !== undefined;
  }

  async adopt({ language, notifications }: Preferences): Promise<void> {
    this.attention.isEnabled = notifications;
    this.theme.say = await loadLanguage(language);
  }

  async open({ resume, attached }: ChatOptions): Promise<void> {
    const { client, dispatcher } = this;
    const replay = (opened: OpenedChat): void => this.replay(opened, undefined);

    if (attached) {
      await (await import('../controls/joining.ts')).joinChat(
        client,
        attached.chatId,
        dispatcher,
        this.theme.say,
        replay,
      );
    } else {
      const opened = await client.openChat({ resume });

      replay(opened);
      dispatcher.begin(opened);
    }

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

  show(event: EngineEvent, { status, isInTurn }: ChatState): void {
    this.attention.observe(event, isInTurn);

    if (event.type === 'notice' || event.type === 'progress' || event.chatId === status?.id) {
      this.narrator.handle(event, status?.debug || !isInTurn);
    }
  }

  ask(question: Question | undefined): void {
    this.input.hideTyping(question?.kind === 'text' && question.secret === true);

    if (question) {
      const { lines, hint } = plainQuestion(question, this.theme.say);

      this.narrator.makeWayFor(question);
      this.print([...lines, hint].join('\n'));
      this.prompt();
    }
  }

  /** Ctrl+C, which here also does what Esc does on the full screen. */
  interrupt(): void {
    const [question] = this.dispatcher.state.questions;

    this.isAtPrompt = true;

    if (question && question.kind !== 'approve') {
      this.dispatcher.answer(question.id, null);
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

    const { provider, model, mode, yolo, permissions } = status;
    const text = this.theme.say(
      'Model: {0}. Mode: {1}.',
      `${provider}/${model}`,
      [mode, yolo ? 'YOLO' : permissions?.guard && 'Guard'].filter(Boolean).join(', '),
    );
    const jobs = countRunning(this.dispatcher.state.jobs);

    this.print(text === this.toldStatus ? '' : text);
    this.print(jobs === this.toldJobs ? '' : this.theme.say('Jobs running: {0}.', jobs));
    this.toldStatus = text;
    this.toldJobs = jobs;

    if (!isBusy && this.dispatcher.state.questions.length === 0) {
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

  private read(line: string | null): void {
    const [question] = this.dispatcher.state.questions;

    // The Enter that ends a secret is not echoed either.
    write(question?.kind === 'text' && question.secret ? '\n' : '');
    this.isAtPrompt = false;
    this.isWarned = false;
    this.attention.noteKey();

    if (question && !BACKGROUND_COMMAND.test(line ?? '')) {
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
      this.dispatcher.answer(question.id, answer);
    }
  }
}
