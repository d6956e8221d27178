/** One session of an editor: a chat, in an engine of its own. */

import type { SessionModeState, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import type { OpenedChat, Prompt } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import { BananaError, type FailureCode, messageOf } from '../../protocol/errors.ts';
import type { EngineEvent, Notice } from '../../protocol/events.ts';
import type { Question } from '../../protocol/questions.ts';
import { StoppableQueue, untilStopped } from '../stopping.ts';
import { availableCommands, isCommand, modeStateOf, paragraphsOf, SESSION_MODES } from './commands.ts';
import { askEditor, type Editor } from './questions.ts';
import { SessionUpdates } from './updates.ts';

/** The failures that the protocol counts as ways for a turn to end. */
const STOP_REASONS: Partial<Record<FailureCode, StopReason>> = {
  loop: 'max_turn_requests',
  incomplete: 'max_tokens',
  refusal: 'refusal',
};

export class EditorSession {
  private readonly updates: SessionUpdates;
  private readonly asked = new Map<string, AbortController>();
  private readonly prompts = new StoppableQueue();
  /** Not `id`, when the chat was open elsewhere and this is a copy. */
  readonly chatId: string;
  private toldCommands = '';

  /** `held` are notices that wait for a prompt: outside one, an editor may not show a message. */
  constructor(
    readonly id: string,
    private readonly editor: Editor,
    private readonly client: Client,
    opened: OpenedChat,
    private readonly held: Notice[],
  ) {
    this.chatId = opened.status.id;
    this.updates = new SessionUpdates(
      this.send,
      opened.status,
      Boolean(editor.capabilities.session?.notices),
    );
    client.subscribe((event) => this.hear(event));
  }

  replay({ messages }: OpenedChat): void {
    this.updates.replay(messages);
  }

  async modes(): Promise<SessionModeState> {
    return modeStateOf((await this.client.status(this.chatId)).mode);
  }

  async setMode(modeId: string): Promise<void> {
    if (!SESSION_MODES.some(({ id }) => id === modeId)) {
      const known = SESSION_MODES.map(({ id }) => id).join(', ');

      throw new BananaError('invalid_input', `There is no mode "${modeId}". Choose one of: ${known}.`);
    }

    await this.client.runCommand(this.chatId, `/mode ${modeId}`);
  }

  /** Sends the list when it has changed, as it does when an MCP server with prompts connects. */
  async offerCommands(): Promise<void> {
    // A session that has closed meanwhile has nothing to offer.
    const commands = await this.client.listCommands().catch(() => undefined);

    if (commands && JSON.stringify(commands) !== this.toldCommands) {
      this.toldCommands = JSON.stringify(commands);
      this.send({
        sessionUpdate: 'available_commands_update',
        availableCommands: availableCommands(commands),
      });
    }
  }

  /** Runs after any prompt that is under way. Rejects when the turn fails. */
  prompt(prompt: Prompt, withdrawn: AbortSignal): Promise<StopReason> {
    return this.prompts.add(async (cancelled) => {
      const signal = AbortSignal.any([cancelled, withdrawn]);

      return (
        (await untilStopped(this.client, this.chatId, signal, () => this.run(prompt, signal))) ?? 'cancelled'
      );
    });
  }

  cancel(): void {
    this.prompts.stop();
  }

  async close(): Promise<void> {
    this.cancel();
    await this.client.close();
  }

  private readonly send = (update: SessionUpdate): void => {
    // It fails only when the editor has gone, and then every session is closed.
    this.editor.connection.notify('session/update', { sessionId: this.id, update }).catch(() => {});
  };

  private hear(event: EngineEvent): void {
    if (event.type === 'question') {
      void this.ask(event.question);
    } else if (event.type === 'question_closed') {
      this.asked.get(event.questionId)?.abort();
    } else if (event.type === 'notice' && this.prompts.isIdle) {
      this.held.push(event);
    } else {
      this.updates.hear(event);
    }
  }

  private async ask(question: Question): Promise<void> {
    const { editor, id: sessionId, updates, client } = this;
    const wanted = new AbortController();

    this.asked.set(question.id, wanted);

    try {
      await client.answer(
        question.id,
        await askEditor({ ...editor, sessionId, updates, signal: wanted.signal }, question),
      );
    } catch (error) {
      if (!wanted.signal.aborted) {
        updates.notice(
          'warning',
          `The editor gave no usable answer, which counts as no: ${messageOf(error)}`,
        );
        await client.answer(question.id, null);
      }
    } finally {
      this.asked.delete(question.id);
    }
  }

  private async run(prompt: Prompt, signal: AbortSignal): Promise<StopReason> {
    this.updates.beginMessage();

    for (const notice of this.held.splice(0)) {
      this.updates.hear(notice);
    }

    try {
      const message = isCommand(prompt.text) ? await this.runCommand(prompt) : prompt;
      const reason = message && !signal.aborted ? await this.takeTurn(message) : 'end_turn';

      this.updates.showStatus(await this.client.status(this.chatId));
      void this.offerCommands();

      return signal.aborted ? 'cancelled' : reason;
    } catch (error) {
      // The protocol wants `cancelled` for a cancelled prompt, whatever the stopping caused.
      if (signal.aborted) {
        return 'cancelled';
      }

      throw error;
    }
  }

  /** Resolves to the message that the command wants sent, which takes over what was attached. */
  private async runCommand(prompt: Prompt): Promise<Prompt | undefined> {
    const result = await this.client.runCommand(this.chatId, prompt.text);
    const message = typeof result.send === 'string' ? { text: result.send } : result.send;

    for (const paragraph of paragraphsOf(result)) {
      this.updates.paragraph(paragraph);
    }

    return (
      message && { ...prompt, ...message, images: [...(message.images ?? []), ...(prompt.images ?? [])] }
    );
  }

  private async takeTurn(prompt: Prompt): Promise<StopReason> {
    const result = await this.client.send(this.chatId, prompt);

    if (result.outcome === 'interrupted') {
      return 'cancelled';
    }

    if (result.outcome === 'done') {
      return 'end_turn';
    }

    const reason = STOP_REASONS[result.failure.code];

    if (!reason) {
      throw new BananaError(result.failure.code, result.failure.message);
    }

    this.updates.notice('warning', result.failure.message);

    return reason;
  }
}
