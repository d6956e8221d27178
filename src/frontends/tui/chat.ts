import { loadLanguage } from '../../i18n/language.ts';
import type { CommandResult, OpenedChat, Preferences } from '../../protocol/chat.ts';
import type { ChatState } from '../../protocol/chat-state.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { Question } from '../../protocol/questions.ts';
import { drawBanner } from './banner.ts';
import { Composer } from './composer.ts';
import { Attention } from './controls/attention.ts';
import { Branch } from './controls/branch.ts';
import { type ChatView, Dispatcher } from './controls/dispatcher.ts';
import type { ChatOptions } from './controls/lifetime.ts';
import { replayOf } from './controls/replay.ts';
import type { ConversationView } from './conversation/conversation.ts';
import { DebugPanel } from './debug-panel.ts';
import type { Screen } from './display/screen.ts';
import type { Transcript } from './display/transcript.ts';
import { gatherBursts } from './editor/bursts.ts';
import { withoutTypedKey } from './editor/secrets.ts';
import { QuestionQueue } from './questions/question-queue.ts';
import { StatusBar } from './status-bar.ts';

/** Connects the parts of the screen to the engine. */
export class ScreenChat implements ChatView {
  readonly dispatcher: Dispatcher;
  readonly composer: Composer;
  readonly questions: QuestionQueue;
  readonly statusBar: StatusBar;
  readonly branch: Branch;
  readonly debugPanel: DebugPanel;
  readonly attention: Attention;

  conversation: ConversationView | undefined;

  constructor(
    private readonly client: Client,
    private readonly screen: Screen,
    private readonly transcript: Transcript,
    readonly exit: () => void,
  ) {
    const { theme } = transcript;

    this.dispatcher = new Dispatcher(client, this);
    this.statusBar = new StatusBar(theme, this.redraw);
    this.branch = new Branch(client, this.redraw);
    this.debugPanel = new DebugPanel(theme);
    this.attention = new Attention(theme, (sequence) => screen.terminal.write(sequence));
    this.composer = new Composer(screen, theme);
    this.composer.onSubmit = (text): void => this.submit(text);

    this.questions = new QuestionQueue(screen, {
      transcript,
      answer: (id, answer): void => this.dispatcher.answer(id, answer),
      interrupt: (): void => this.dispatcher.interrupt(),
      isDraftEmpty: (): boolean => this.composer.isEmpty,
      isInTurn: (): boolean => this.dispatcher.state.isInTurn,
      showForApproval: (question): number => this.conversation?.showForApproval(question) ?? 0,
    });

    gatherBursts(screen, () => this.questions.noteWords());
  }

  get isReady(): boolean {
    return this.conversation !== undefined;
  }

  /** The first frame is already up, so this may load what it needs. */
  async open(preferences: Preferences, options: ChatOptions): Promise<void> {
    const { resume, version, env, attached, commandName } = options;
    const { client, transcript } = this;
    const { ConversationView } = await import('./conversation/conversation.ts');

    this.statusBar.isBanya = commandName === 'banya';
    this.conversation = new ConversationView(transcript, this.redraw);
    await this.adopt(preferences);
    transcript.add(drawBanner(version, transcript.theme, transcript.width));

    const opened = attached ? undefined : await client.openChat({ resume });

    this.composer.offerCommands(await client.listCommands());

    const chatId = (): string => this.dispatcher.status?.id ?? opened?.status.id ?? attached?.chatId ?? '';

    this.composer.connect({
      chatId,
      suggest: (query) => client.suggest(chatId(), query),
      historyPath: preferences.historyPath,
      env,
      suspend: (work) => this.screen.suspend(work),
    });

    if (opened) {
      this.replay(opened, undefined);
      this.dispatcher.begin(opened);
    } else {
      const { joinChat } = await import('./controls/joining.ts');

      await joinChat(client, chatId(), this.dispatcher, transcript.theme.say, (joined) =>
        this.replay(joined, undefined),
      );
    }

    this.branch.refresh(chatId());
    this.redraw();
  }

  ask(question: Question | undefined): void {
    this.questions.show(question);
  }

  show(event: EngineEvent, state: ChatState): void {
    const { status, isInTurn } = state;

    this.debugPanel.observe(event);
    this.attention.observe(event, isInTurn);

    if (event.type === 'notice') {
      this.transcript.notice(event);
    } else if (status && event.chatId === status.id) {
      // A call outside a turn is the user's own command, run for the sake of its output.
      this.conversation?.handle(event, state, status.debug || !isInTurn);

      // No event carries the size of the conversation, a new grant or a new branch as a turn brings them about.
      if (event.type === 'step_start') {
        this.dispatcher.refreshStatus().catch(this.dispatcher.report);
        this.branch.refreshIfStale(status.id);
      }
    }

    this.redraw();
  }

  async present(line: string, run: () => Promise<CommandResult>): Promise<void> {
    const { transcript, conversation } = this;
    const previousId = this.dispatcher.status?.id;

    // A shell command's own card names it.
    if (!line.startsWith('!')) {
      transcript.userInput(withoutTypedKey(line));
    }

    const { opened, diff, markdown, text, copy, draft } = await (conversation?.during(
      run,
      () => this.dispatcher.state.isInTurn,
    ) ?? run());

    if (opened) {
      this.replay(opened, previousId);
    }

    conversation?.showDiff(diff ?? '');
    conversation?.showMarkdown(markdown ?? '');

    if (text) {
      transcript.text(text);
    }

    if (copy !== undefined) {
      const { copyToClipboard } = await import('./controls/clipboard.ts');

      transcript.text(
        await copyToClipboard(copy, transcript.theme, (data) => this.screen.terminal.write(data)),
      );
    }

    this.giveBack(draft ? [draft] : []);
  }

  runOwnCommand(chatId: string, line: string): Promise<CommandResult> | undefined {
    const { client, screen, transcript, questions } = this;
    const surroundings = { screen, theme: transcript.theme, questions };

    return /^\/diff(\s|$)/i.test(line)
      ? import('./changes/open.ts').then(({ browseChanges }) =>
          browseChanges(client, chatId, line, surroundings),
        )
      : undefined;
  }

  giveBack(texts: string[]): void {
    this.composer.giveBack(texts);
    this.redraw();
  }

  fail(message: string): void {
    this.transcript.failure(message);
  }

  /** Plugins and MCP servers add commands after the start. */
  settled(): void {
    this.client
      .listCommands()
      .then((commands) => this.composer.offerCommands(commands), this.dispatcher.report);
    this.branch.refresh(this.dispatcher.status?.id);
    this.redraw();
  }

  private readonly redraw = (): void => {
    this.screen.title = this.dispatcher.status?.title;
    this.screen.requestRender();
  };

  async adopt(preferences: Preferences): Promise<void> {
    const { theme } = this.transcript;

    theme.name = preferences.theme;
    this.screen.maxWidth = preferences.maxWidth;
    this.statusBar.showsTokens = preferences.showTokenCount;
    this.attention.isEnabled = preferences.notifications;

    if (this.conversation) {
      this.conversation.drawsMarkdown = preferences.markdown;
    }

    theme.say = await loadLanguage(preferences.language);
    this.redraw();
  }

  private replay(opened: OpenedChat, previousId: string | undefined): void {
    const { remarks, messages } = replayOf(opened, previousId, this.transcript.theme.say);

    for (const text of remarks) {
      this.transcript.notice({ level: 'info', text });
    }

    this.conversation?.replay(messages);
  }

  private submit(text: string): void {
    this.questions.noteSubmit();

    if (text !== '') {
      this.composer.addToHistory(text);
      this.dispatcher.submit(text);
    }
  }
}
