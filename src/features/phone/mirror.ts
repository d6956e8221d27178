/** Shows one engine to the phone, and acts on its answers. It follows the engine as a front end does. */
import { basename } from 'node:path';
import type { ChatStatus } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import { textOf } from '../../protocol/messages.ts';
import type { ApprovalQuestion, Question } from '../../protocol/questions.ts';
import { digestOf, randomIdentifier } from '../../remote/crypto.ts';
import type { ApprovalRequest, Outcome, PhonePayload, RemoteChat } from '../../remote/payloads.ts';
import { actionOf, clip, fitted, type Hide, piecesOf } from './disclosure.ts';
import type { RelayLink } from './link.ts';

const MAX_NAME_CHARACTERS = 80;

interface Pending {
  request: ApprovalRequest;
  isSent: boolean;
  outcome: Outcome;
}

export class Mirror {
  private readonly chats = new Map<string, RemoteChat>();
  private readonly pending = new Map<string, Pending>();
  private readonly unsubscribe: () => void;

  constructor(
    private readonly client: Client,
    private readonly link: Pick<RelayLink, 'stream' | 'outbox'>,
    chats: readonly ChatStatus[],
    private readonly hide: Hide,
  ) {
    for (const status of chats) {
      this.showChat(status);
    }

    this.unsubscribe = client.subscribe((event) => this.follow(event));
  }

  showChat({ id, title, workspace, model }: ChatStatus): void {
    this.changeChat({
      id,
      title: title && clip(this.hide(title), MAX_NAME_CHARACTERS),
      folder: clip(basename(workspace), MAX_NAME_CHARACTERS),
      model: clip(model, MAX_NAME_CHARACTERS),
      turnId: this.chats.get(id)?.turnId,
      open: true,
    });
  }

  closeChat(chatId: string): void {
    const chat = this.chats.get(chatId);

    if (chat) {
      this.changeChat({ ...chat, turnId: undefined, open: false });
      this.chats.delete(chatId);
    }
  }

  async hear(payload: Exclude<PhonePayload, { type: 'unpair' }>): Promise<void> {
    if (payload.type === 'answer') {
      await this.answer(payload);
    } else if (payload.type === 'refresh') {
      this.repeat();
    } else if (this.chats.get(payload.chatId)?.turnId === payload.turnId) {
      this.client.interrupt(payload.chatId);
    }
  }

  close(): void {
    this.unsubscribe();
    this.pending.clear();
  }

  private async answer({
    requestId,
    decision,
    digest,
  }: Extract<PhonePayload, { type: 'answer' }>): Promise<void> {
    const pending = this.pending.get(requestId);

    if (!pending) {
      return;
    }

    // A denial may come from a notification that showed only an excerpt.
    if (
      decision === 'approve' &&
      (pending.request.action.partial || digest !== (await digestOf(pending.request)))
    ) {
      return;
    }

    if (this.pending.has(requestId)) {
      pending.outcome = decision === 'approve' ? 'approved' : 'denied';
      await this.client.answer(requestId, { decision: decision === 'approve' ? 'once' : 'deny' });
    }
  }

  private repeat(): void {
    for (const chat of this.chats.values()) {
      this.link.outbox.add({ type: 'chat', chat });
    }

    for (const { request, isSent } of this.pending.values()) {
      if (isSent) {
        this.link.outbox.add({ type: 'request', request });
      }
    }
  }

  private changeChat(chat: RemoteChat): void {
    if (JSON.stringify(chat) !== JSON.stringify(this.chats.get(chat.id))) {
      this.chats.set(chat.id, chat);
      this.link.outbox.add({ type: 'chat', chat });
    }
  }

  private follow(event: EngineEvent): void {
    const chat = this.chats.get(event.chatId ?? '');

    if (event.type === 'question_closed') {
      this.closeRequest(event.questionId);
    } else if (!chat) {
      return;
    } else if (event.type === 'question') {
      if (event.question.kind === 'approve') {
        this.openRequest(chat, event.question);
      }
    } else if (event.type === 'status') {
      this.showChat(event.status);
    } else if (event.type === 'turn_start') {
      this.changeChat({ ...chat, turnId: randomIdentifier() });
    } else if (event.type === 'turn_end') {
      this.link.outbox.add({ type: 'turn_end', chatId: chat.id, outcome: event.result.outcome });
      this.changeChat({ ...chat, turnId: undefined });
    } else if (chat.turnId) {
      // Outside a turn, a call is the user's own typing, such as `!ls`.
      this.followWork(chat.id, event);
    }
  }

  /** A child's calls are named as its questions are: after the call that started it. */
  private followWork(chatId: string, event: EngineEvent, prefix = '', agent?: string): void {
    const { outbox } = this.link;

    if (event.type === 'child') {
      this.followWork(
        chatId,
        event.event,
        `${prefix}${event.childId}/`,
        clip(event.label, MAX_NAME_CHARACTERS),
      );
    } else if (event.type === 'tool_start') {
      const action = actionOf(event.call.name, event.display, this.hide);

      outbox.add({ type: 'call', chatId, callId: prefix + event.call.id, action, agent });
    } else if (event.type === 'message') {
      const { message } = event;

      if (message.role === 'tool') {
        outbox.add({ type: 'call_end', chatId, callId: prefix + message.callId, failed: message.isError });
      } else if (
        message.role === 'assistant' &&
        message.stop !== 'interrupted' &&
        !prefix &&
        textOf(message).trim()
      ) {
        for (const markdown of piecesOf(this.hide(textOf(message)))) {
          outbox.add({ type: 'reply', chatId, markdown });
        }
      }
    }
  }

  private openRequest(chat: RemoteChat, question: Question & ApprovalQuestion): void {
    const { id, callId, toolName, display, reason, risk } = question;
    const request = fitted({
      id,
      origin: this.link.stream,
      chatId: chat.id,
      chatName: chat.title ?? chat.folder,
      callId,
      action: actionOf(toolName, display, this.hide),
      reason: reason && this.hide(reason),
      risk,
    });
    const pending: Pending = { request, isSent: false, outcome: 'elsewhere' };

    this.pending.set(id, pending);

    // A front end with nobody to ask answers at once, and that should wake no phone.
    setImmediate(() => {
      if (this.pending.has(id)) {
        pending.isSent = true;
        this.link.outbox.add({ type: 'request', request }, true);
      }
    });
  }

  private closeRequest(requestId: string): void {
    const pending = this.pending.get(requestId);

    this.pending.delete(requestId);

    if (pending?.isSent) {
      const { chatId, callId } = pending.request;

      this.link.outbox.add({ type: 'closed', requestId, chatId, callId, outcome: pending.outcome }, true);
    }
  }
}
