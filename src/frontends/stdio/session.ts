/** One session of the protocol: its chat, the work that waits for it, and its open approvals. */

import type { Prompt } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { HostTool } from '../../protocol/client/options.ts';
import { BananaError, failureOf, messageOf } from '../../protocol/errors.ts';
import type { EngineEvent, TurnResult } from '../../protocol/events.ts';
import { mentionOf } from '../../protocol/mentions.ts';
import { textOf } from '../../protocol/messages.ts';
import type { Question } from '../../protocol/questions.ts';
import {
  type FunctionTool,
  type Params,
  type Result,
  specOfFunction,
  WireError,
  type WireEvent,
} from '../../protocol/stdio-wire.ts';
import { type JobsResult, runJobs } from '../jobs.ts';
import { EventLines, errorOf, receiptMarker } from '../run/event-lines.ts';
import { requestUntil, StoppableQueue } from '../stopping.ts';
import { fillCommand } from '../typed-command.ts';
import { type Engines, hasModel } from './engines.ts';
import { chatIdOf } from './history.ts';

/** At six bytes a character, the most that JSON takes, this still fits in a line. */
const TEXT_PIECE = /.{1,500000}/gsu;

export interface Peer {
  sendsText: boolean;
  notify(event: WireEvent): void;
  callClient(params: Params<'tool.call'>, signal: AbortSignal): Promise<Result<'tool.call'>>;
}

interface OpenChat {
  client: Client;
  chatId: string;
}

/** With `metadata.literal`, the message is not the user's own typing, so an `@` in it names no file. */
async function promptOf({ client, chatId }: OpenChat, params: Params<'chat.start'>): Promise<Prompt> {
  const { message, files, metadata } = params;
  const mentions = (files ?? []).map((path) => mentionOf(path)).join(' ');
  const { literal, ...prompt } = await fillCommand(client, chatId, {
    text: message,
    ...(metadata?.literal === true && { literal: true }),
  });

  return mentions
    ? { ...prompt, text: `${prompt.text}\n\n${mentions}`, ...(literal && { typed: mentions }) }
    : { ...prompt, literal };
}

export class StdioSession {
  tools: HostTool[] = [];

  private chat: OpenChat | undefined;
  /** The chat that it opens next. It changes when one that is open elsewhere is copied. */
  private savedId: string;
  private workDirectory: string | undefined;
  private readonly work = new StoppableQueue();
  /** Question ids by call id. */
  private readonly approvals = new Map<string, string>();
  private readonly lines: EventLines;

  constructor(
    readonly id: string,
    private readonly engines: Engines,
    private readonly peer: Peer,
  ) {
    this.lines = new EventLines(id);
    this.savedId = chatIdOf(id);
  }

  get chatId(): string | undefined {
    return this.chat?.chatId;
  }

  get isIdle(): boolean {
    return this.work.isIdle;
  }

  /** Resolves once the turn is accepted. Behind other work that is at once, and a failure to open is an event. */
  start(params: Params<'chat.start'>): Promise<void> {
    return new Promise((accept, refuse) => {
      const isBehind = !this.isIdle;

      if (isBehind) {
        accept();
      }

      void this.enqueue(async (signal) => {
        try {
          await this.openChatIn(await this.engineFor(params.work_dir));
        } catch (error) {
          return isBehind ? this.finish({ outcome: 'failed', failure: failureOf(error) }) : refuse(error);
        }

        accept();
        // The reply goes out before the first event.
        await new Promise((resolve) => setImmediate(resolve));
        this.finish(
          await this.takeTurn(params, signal).catch(
            (error: unknown): TurnResult => ({ outcome: 'failed', failure: failureOf(error) }),
          ),
        );
      });
    });
  }

  /** It does not wait for a turn, which may itself be waiting for the client. */
  async callTool({ id, name, args }: Params<'tool.call'>, mayWait: boolean): Promise<Result<'tool.call'>> {
    if (!mayWait && !this.isIdle) {
      throw new BananaError(
        'busy',
        `The session ${this.id} is at work. Wait for it, or leave out session_id.`,
      );
    }

    return this.enqueue(async (signal) => {
      const { client, chatId } = this.chat ?? (await this.openChatIn(await this.engines.forTools()));
      const result = await requestUntil(client, 'tools.call', { chatId, id, name, args: args ?? {} }, signal);

      return result.isError ? { error: textOf(result) } : { result: textOf(result) };
    });
  }

  /** Stops what runs and what waits. Returns whether there was any. */
  cancel(): boolean {
    this.work.stop();

    if (this.chat) {
      this.chat.client.interrupt(this.chat.chatId);
    }

    return !this.isIdle;
  }

  /** Undefined while no chat is open. */
  async jobs(argument?: string | null): Promise<JobsResult | undefined> {
    return this.chat && runJobs(this.chat.client, this.chat.chatId, argument);
  }

  async respond(callId: string, approved: boolean): Promise<boolean> {
    const questionId = this.approvals.get(callId);

    return Boolean(
      questionId && (await this.chat?.client.answer(questionId, { decision: approved ? 'once' : 'deny' })),
    );
  }

  hear(event: EngineEvent): void {
    if (event.type === 'question' && !this.holdOpen(event.question)) {
      return;
    }

    if (event.type === 'text_delta') {
      for (const content of (this.peer.sendsText && event.text.match(TEXT_PIECE)) || []) {
        this.peer.notify(this.lines.line('content_delta', { content }));
      }

      return;
    }

    for (const line of event.type === 'receipt'
      ? [receiptMarker(event.receipt)]
      : this.lines.translate(event)) {
      this.peer.notify({ ...line, session_id: this.id });
    }
  }

  /** Ends its work and its processes. The saved chat stays, and a later turn opens it again. */
  close(): Promise<void> {
    this.cancel();

    return this.enqueue(() => this.closeChat());
  }

  /** Answers at once what the protocol cannot carry, so that nothing waits for it. */
  private holdOpen(question: Question): boolean {
    if (question.kind === 'approve' && !question.personOnly) {
      this.approvals.set(question.callId, question.id);

      return true;
    }

    void this.chat?.client.answer(
      question.id,
      question.kind === 'approve' ? { decision: 'deny', automatic: true } : null,
    );

    return false;
  }

  private enqueue<Value>(task: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    return this.work.add((signal) => task(signal).finally(() => this.approvals.clear()));
  }

  private async engineFor(given: string | null | undefined): Promise<Client> {
    const workDirectory = given || this.workDirectory;
    const client = await this.engines.at(workDirectory);

    this.workDirectory = workDirectory;

    return client;
  }

  private async openChatIn(client: Client): Promise<OpenChat> {
    if (this.chat?.client === client) {
      return this.chat;
    }

    await this.closeChat();

    try {
      this.savedId = (await client.openChat({ id: this.savedId, copy: true })).status.id;
      this.chat = { client, chatId: this.savedId };

      return this.chat;
    } catch (error) {
      throw (await hasModel(client))
        ? error
        : new WireError('no_llm_backend', `${messageOf(error)} Or pass --host-llm.`);
    }
  }

  private async closeChat(): Promise<void> {
    const { chat } = this;

    if (chat) {
      this.chat = undefined;
      await chat.client.request('chats.close', { chatId: chat.chatId });
    }
  }

  private async takeTurn(params: Params<'chat.start'>, signal: AbortSignal): Promise<TurnResult> {
    const { client, chatId } = this.chat as OpenChat;

    // A client that lists no tools this time keeps those of its last turn, and with them the provider's cache.
    this.tools = params.tools?.map((tool) => this.hostTool(tool)) ?? this.tools;

    if (params.prompt_type && params.prompt_type !== (await client.status(chatId)).mode) {
      await client.runCommand(chatId, `/mode ${params.prompt_type}`);
    }

    const prompt = await promptOf({ client, chatId }, params);

    return signal.aborted ? { outcome: 'interrupted' } : client.send(chatId, prompt);
  }

  private hostTool(tool: FunctionTool): HostTool {
    const spec = specOfFunction(tool);

    return {
      ...spec,
      run: async (id, args, signal): Promise<string> => {
        const call = { session_id: this.id, id, name: spec.name, args };
        const { result, error } = await this.peer.callClient(call, signal);

        if (error) {
          throw new Error(error);
        }

        return typeof result === 'string' ? result : (JSON.stringify(result) ?? '');
      },
    };
  }

  private finish(result: TurnResult): void {
    if (result.outcome !== 'done') {
      this.peer.notify(this.lines.line('error', errorOf(result)));
    }

    this.peer.notify(this.lines.line('done'));
  }
}
