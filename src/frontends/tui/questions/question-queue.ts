import type { Answer, Question } from '../../../protocol/questions.ts';
import { cleanLine, wrap } from '../display/layout.ts';
import type { Screen } from '../display/screen.ts';
import { ChoiceList } from './choice-list.ts';
import { openPrompt, type PromptContext, type QuestionPrompt } from './prompts.ts';
import { TextField } from './text-field.ts';

/** How long typing in the draft must have stopped before a prompt takes keys. */
const TYPING_PAUSE_MS = 1000;
/** A key pressed this soon after consent is asked for was meant for something else. */
const REACTION_MS = 300;

interface Actions extends Pick<PromptContext, 'transcript' | 'interrupt' | 'showForApproval'> {
  answer(questionId: string, answer: Answer): void;
  isDraftEmpty(): boolean;
  isInTurn(): boolean;
}

/** Shows the engine's open questions one at a time, and decides when they get the keyboard. */
export class QuestionQueue {
  private prompt: QuestionPrompt | undefined;
  private typingEndsAt = 0;
  private isDue = false;
  private isTypingCommand = false;
  /** Whether the prompt has been given a character, as for a search. */
  private isWrittenIn = false;
  private focusTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly actions: Actions,
  ) {}

  /** False while keys still belong to the draft. A command keeps them until it is sent, so its Enter approves nothing. */
  get hasFocus(): boolean {
    return this.isDue && !(this.isTypingCommand && !this.actions.isDraftEmpty());
  }

  get isOpen(): boolean {
    return this.prompt !== undefined;
  }

  show(question: Question | undefined): void {
    const asksConsent = question?.kind === 'approve' || question?.kind === 'confirm';

    this.isWrittenIn = false;
    this.prompt = question && openPrompt(question, this.contextFor(question));
    this.focusAfter(Math.max(this.typingEndsAt - Date.now(), asksConsent ? REACTION_MS : 0));
  }

  /** Returns false for a key that belongs to the draft. */
  handleInput(data: string): boolean {
    const { prompt, actions } = this;

    // At a turn's question, a first `/` begins a command such as `/background`.
    if (actions.isDraftEmpty()) {
      const isList = prompt !== undefined && !(prompt.control instanceof TextField);

      this.isTypingCommand = isList && data.startsWith('/') && !this.isWrittenIn && actions.isInTurn();

      if (this.isTypingCommand) {
        return false;
      }
    }

    const isTaken = this.hasFocus && (prompt?.control.handleInput(data) ?? false);

    this.isWrittenIn ||= isTaken && prompt === this.prompt && !data.startsWith('\x1b');

    return isTaken;
  }

  escape(): void {
    this.prompt?.onEscape();
  }

  /** A key went to the draft, so more may be on their way. */
  noteTyping(): void {
    this.typingEndsAt = Date.now() + TYPING_PAUSE_MS;
    this.focusAfter(TYPING_PAUSE_MS);
  }

  /** Words arrived at once. Their first letter is no answer, though a key of the prompt may match it. */
  noteWords(): void {
    if (this.prompt?.control instanceof ChoiceList) {
      this.noteTyping();
    }
  }

  /** For anything else that is about to take the keys. */
  async waitForPause(): Promise<void> {
    while (this.typingEndsAt > Date.now()) {
      await new Promise((resolve) => setTimeout(resolve, this.typingEndsAt - Date.now()));
    }
  }

  /** The draft was sent, so a menu that it opens need not wait. */
  noteSubmit(): void {
    this.typingEndsAt = 0;
  }

  render(width: number): string[] {
    if (!this.prompt) {
      return [];
    }

    const { accent, bold, muted } = this.actions.transcript.theme;
    const { title, notes = [], control, hint } = this.prompt;

    return [
      '',
      ...wrap(bold(cleanLine(title)), width, accent('? ')),
      ...notes.flatMap((note) => wrap(note, width)),
      ...control.render(width, this.hasFocus),
      ...wrap(muted(this.hasFocus ? hint : this.waitingHint()), width),
    ];
  }

  private waitingHint(): string {
    const { say } = this.actions.transcript.theme;

    return this.typingEndsAt > Date.now() ? say('Pause typing to answer') : '';
  }

  private contextFor({ id }: Question): PromptContext {
    return {
      ...this.actions,
      screenHeight: this.screen.height,
      answer: (answer): void => this.actions.answer(id, answer),
      replace: (prompt): void => {
        this.prompt = prompt;
      },
    };
  }

  private focusAfter(delayMs: number): void {
    clearTimeout(this.focusTimer);
    this.isDue = this.isOpen && delayMs === 0;

    if (this.isOpen && !this.isDue) {
      this.focusTimer = setTimeout(() => {
        this.isDue = true;
        this.screen.requestRender();
      }, delayMs).unref();
    }
  }
}
