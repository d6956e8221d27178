import { BananaError } from '../protocol/errors.ts';
import type { EngineEvent } from '../protocol/events.ts';
import type { Answer, AnswerByKind, Ask, Question, QuestionBody } from '../protocol/questions.ts';

const DECISIONS: readonly unknown[] = ['once', 'session', 'always', 'deny'];

function fits(question: Question, answer: Answer): boolean {
  if (answer === null) {
    return true;
  }

  switch (question.kind) {
    case 'approve':
      return typeof answer === 'object' && 'decision' in answer && DECISIONS.includes(answer.decision);
    case 'select':
      return question.options.some((option) => option.value === answer);
    case 'checklist':
      return (
        Array.isArray(answer) &&
        answer.every((ticked) => question.options.some(({ value }) => value === ticked))
      );
    case 'confirm':
      return typeof answer === 'boolean';
    case 'text':
      return typeof answer === 'string';
  }
}

/** The questions that wait for an answer from any client. */
export class Questions {
  private readonly open = new Map<string, { question: Question; settle(answer: Answer): void }>();

  constructor(private readonly emit: (event: EngineEvent) => void) {}

  get pending(): Question[] {
    return [...this.open.values()].map(({ question }) => question);
  }

  /** Questions asked through the result are dismissed when `signal` aborts. */
  asker(signal: AbortSignal, chatId?: string): Ask {
    // `fits` has matched the answer to the question's kind.
    return <Body extends QuestionBody>(body: Body): Promise<AnswerByKind[Body['kind']] | null> =>
      this.ask({ ...body, id: crypto.randomUUID(), chatId }, signal) as Promise<
        AnswerByKind[Body['kind']] | null
      >;
  }

  /** Takes the ticket synchronously, so of two answers only the first counts. */
  answer(questionId: string, answer: Answer): boolean {
    const ticket = this.open.get(questionId);

    if (!ticket) {
      return false;
    }

    if (!fits(ticket.question, answer)) {
      throw new BananaError(
        'invalid_input',
        `That is not an answer to a question of the kind "${ticket.question.kind}".`,
      );
    }

    this.open.delete(questionId);
    ticket.settle(answer);
    this.emit({ type: 'question_closed', questionId, chatId: ticket.question.chatId });

    return true;
  }

  private async ask(question: Question, signal: AbortSignal): Promise<Answer> {
    if (signal.aborted) {
      return null;
    }

    const dismiss = (): void => void this.answer(question.id, null);

    signal.addEventListener('abort', dismiss);

    try {
      return await new Promise<Answer>((settle) => {
        this.open.set(question.id, { question, settle });
        this.emit({ type: 'question', question, chatId: question.chatId });
      });
    } finally {
      signal.removeEventListener('abort', dismiss);
    }
  }
}
