/** Turns one engine's events into frames, and holds the tickets that its client may answer. */
import type { Client } from '../../protocol/client/client.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { GeneratedImage } from '../../protocol/images.ts';
import { textOf } from '../../protocol/messages.ts';
import type { ApprovalAnswer, Question } from '../../protocol/questions.ts';
import type { Sender } from './sender.ts';
import { detailsOf } from './shapes.ts';

export class EventFrames {
  /** What the latest request to the model has streamed. */
  text = '';
  /** Those of the latest turn. */
  images: GeneratedImage[] = [];

  private isInTurn = false;
  private readonly tickets = new Map<string, Client>();

  constructor(private readonly sender: Sender) {}

  async answer(ticketId: string, answer: ApprovalAnswer): Promise<void> {
    const client = this.tickets.get(ticketId);

    this.tickets.delete(ticketId);

    if (!(await client?.answer(ticketId, answer))) {
      throw new BananaError('not_found', 'That ticket is unknown or already closed, so nothing was allowed.');
    }
  }

  reset(): void {
    this.text = '';
    this.images = [];
  }

  readonly hear = (event: EngineEvent, client: Client): void => {
    const { sender } = this;

    switch (event.type) {
      case 'turn_start':
      case 'turn_end':
        this.isInTurn = event.type === 'turn_start';
        break;
      case 'step_start':
        this.text = '';
        break;
      case 'text_delta':
        this.text += event.text;
        sender.send({ type: 'chunk', content: event.text });
        break;
      case 'retry':
        this.tellInTurn({ type: 'retry', message: event.reason, discard: this.text });
        this.text = '';
        break;
      case 'notice':
        if (event.unattached?.length) {
          this.tellInTurn({ type: 'attachments_dropped', attachments: event.unattached });
        }

        if (event.level === 'warning') {
          this.tellInTurn({ type: 'warning', message: event.text });
        }
        break;
      case 'tool_start':
        sender.send({ type: 'tool_start', tool: event.call.name });
        break;
      case 'message':
        if (event.message.role === 'tool') {
          sender.send({ type: 'tool_end', result: textOf(event.message) });
        }
        break;
      case 'image_progress':
        // A preview is of no use to a client that has not read the last ones.
        if (event.progress.phase !== 'progress' || !sender.isBehind) {
          sender.send({ ...event.progress, type: 'image_generation_progress' });
        }
        break;
      case 'image_result':
        this.images.push(...event.result.images);
        sender.send({ ...event.result, type: 'image_generation_result' });
        break;
      case 'child':
        if (/^(child|image_)/.test(event.event.type)) {
          this.hear(event.event, client);
        }
        break;
      case 'question':
        this.ask(event.question, client);
        break;
      case 'question_closed':
        if (this.tickets.delete(event.questionId)) {
          sender.send({ type: 'permission_closed', ticketId: event.questionId });
        }
        break;
    }
  };

  /** Outside a turn, a client may take the next frame for the reply to its request. */
  private tellInTurn(reply: Parameters<Sender['send']>[0]): void {
    if (this.isInTurn) {
      this.sender.send(reply);
    }
  }

  private ask(question: Question, client: Client): void {
    if (question.kind === 'approve') {
      const { id, display, reason, personOnly } = question;

      this.tickets.set(id, client);
      this.sender.send({
        type: 'permission_requested',
        ticketId: id,
        action: display.title,
        details: detailsOf(display),
        reason,
        personOnly,
      });
    }
  }
}
