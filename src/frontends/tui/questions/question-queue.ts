import type { Answer, Question } from '../../../protocol/questions.ts';
import { cleanLine, wrap } from '../display/layout.ts';
import type { Screen } from '../display/screen.ts';
import { ChoiceList } from './choice-list.ts';
import { openPrompt, type PromptContext, type QuestionPrompt } from './prompts.ts';

/** How long typing in the draft must have stopped before a prompt takes keys. */
const TYPING_PAUSE_MS = 1000;
/** A key pressed this soon after consent is asked for was meant for something else. */
const REACTION_MS = 300;

interface Actions extends Pick<PromptContext, 'transcript' | 'interrupt' | 'showForApproval'> {
  answer(questionId: string, answer: Answer): void;
}

/** Shows the engine's open questions one at a time, and decides when they get the keyboard. */
export class QuestionQueue {
  /** False while keys still belong to the draft. */
  hasFocus = false;

  private prompt: QuestionPrompt | undefined;
  private typingEndsAt = 0;
  private asksConsent = false;
  private focusTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly actions: Actions,
  ) {}

  /** A list that is answered by single keys leaves `/` to the draft, so that `/background` can be typed. */
  private get isConsent(): boolean {
    return this.asksConsent && this.prompt?.control instanceof ChoiceList;
  }

  get isOpen(): boolean {
    return this.prompt !== undefined;
  }

  show(question: Question | undefined): void {
    const asksConsent = question?.kind === 'approve' || question?.kind === 'confirm';

    this.asksConsent = asksConsent;
    this.prompt = question && openPrompt(question, this.contextFor(question));
    this.focusAfter(Math.max(this.typingEndsAt - Date.now(), asksConsent ? REACTION_MS : 0));
  }

  /** Returns false for a key that belongs to the draft. */
  handleInput(data: string): boolean {
    const startsCommand = data === '/' && this.isConsent;

    return this.hasFocus && !startsCommand && (this.prompt?.control.handleInput(data) ?? false);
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
    this.hasFocus = this.isOpen && delayMs === 0;

    if (this.isOpen && !this.hasFocus) {
      this.focusTimer = setTimeout(() => {
        this.hasFocus = true;
        this.screen.requestRender();
      }, delayMs).unref();
    }
  }
}
