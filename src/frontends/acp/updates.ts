/** Tells an editor what happens in one chat, as session updates. */

import type { PlanEntryStatus, SessionUpdate, ToolCall, ToolCallContent } from '@agentclientprotocol/sdk';
import type { ChatStatus } from '../../protocol/chat.ts';
import type { EngineEvent, Notice } from '../../protocol/events.ts';
import {
  argumentsOf,
  type CallDisplay,
  type Message,
  type Task,
  type ToolMessage,
  textOf,
  typedTextOf,
} from '../../protocol/messages.ts';
import { retryText } from '../headless.ts';
import { plainText } from '../plain-text.ts';
import { receiptLines } from '../receipt-text.ts';
import { describeCall, resultContent, verbatim } from './calls.ts';
import { modeIdOf } from './commands.ts';
import { fenced, quoted, textBlock } from './markdown.ts';

/** Each update replaces a call's content, so only the end of a long output is sent while it runs. */
const LIVE_OUTPUT_CHARACTERS = 8000;

const TASK_STATES: Record<Task['status'], PlanEntryStatus> = {
  pending: 'pending',
  doing: 'in_progress',
  done: 'completed',
};

/** What goes before the id and the title of a child chat's calls. */
interface ChildPrefix {
  id: string;
  label: string;
}

const OWN_CHAT: ChildPrefix = { id: '', label: '' };

export class SessionUpdates {
  private readonly running = new Map<string, { preview: ToolCallContent[]; output: string }>();
  private streamed = '';
  private isInParagraph = false;
  /** Owed before the next words, since an editor joins neighbouring chunks into one text. */
  private gap = '';

  constructor(
    private readonly send: (update: SessionUpdate) => void,
    private status: ChatStatus,
    private readonly takesNotices: boolean,
  ) {}

  hear(event: EngineEvent, prefix = OWN_CHAT): void {
    switch (event.type) {
      case 'child':
        this.hear(event.event, {
          id: `${prefix.id}${event.childId}/`,
          label: `${prefix.label}${event.label}: `,
        });
        break;
      case 'tool_start': {
        const { call, display } = event;
        const title = prefix.label + display.title;

        this.open({
          ...this.describe(prefix.id + call.id, call.name, { ...display, title }),
          rawInput: argumentsOf(call),
        });
        break;
      }
      case 'tool_running':
        this.send({
          sessionUpdate: 'tool_call_update',
          toolCallId: prefix.id + event.callId,
          status: 'in_progress',
        });
        break;
      case 'tool_output':
        this.showOutput(prefix.id + event.callId, event.text);
        break;
      case 'notice':
        this.notice(event.level, prefix.label + event.text);
        break;
      default:
        if (event.type === 'message' && event.message.role === 'tool') {
          this.finish(prefix.id + event.message.callId, event.message);
        } else if (prefix === OWN_CHAT) {
          this.hearOwn(event);
        }
    }
  }

  replay(messages: readonly Message[]): void {
    for (const message of messages) {
      if (message.role === 'tool') {
        this.open(
          this.describe(
            message.callId,
            message.name,
            message.display ?? { title: message.name, subject: '' },
          ),
        );
        this.finish(message.callId, message);
      } else if (message.role === 'assistant') {
        for (const part of message.content) {
          if (part.type === 'reasoning' && part.text) {
            this.think(part.text);
          }
        }

        this.paragraph(textOf(message));
      } else if (!message.note) {
        this.beginMessage();
        this.send({ sessionUpdate: 'user_message_chunk', content: textBlock(typedTextOf(message)) });
      }
    }
  }

  beginMessage(): void {
    this.isInParagraph = false;
    this.gap = '';
  }

  paragraph(markdown: string): void {
    this.endParagraph();
    this.speak(markdown);
    this.endParagraph();
  }

  notice(severity: Notice['level'], text: string): void {
    if (this.takesNotices) {
      this.send({ sessionUpdate: 'notice', severity, title: plainText(text) });
    } else {
      this.paragraph(quoted(text));
    }
  }

  /** Sends what has changed since the last status. */
  showStatus(status: ChatStatus): void {
    const { mode, title, context, spending } = status;
    const last = this.status;

    this.status = status;

    if (mode !== last.mode) {
      this.send({ sessionUpdate: 'current_mode_update', currentModeId: modeIdOf(mode) });
    }

    if (title && title !== last.title) {
      this.send({ sessionUpdate: 'session_info_update', title: plainText(title) });
    }

    if (context.window && context.tokens !== last.context.tokens) {
      const cost =
        spending.unpriced === 0
          ? {
              amount: spending.cost,
              currency: 'USD',
              ...(spending.estimated > 0 && { _meta: { estimated: true } }),
            }
          : undefined;

      this.send({
        sessionUpdate: 'usage_update',
        used: Math.round(context.tokens),
        size: context.window,
        cost,
      });
    }
  }

  describe(toolCallId: string, name: string, display: CallDisplay): ReturnType<typeof describeCall> {
    return describeCall(toolCallId, name, display, this.status.workspace);
  }

  isOpen(toolCallId: string): boolean {
    return this.running.has(toolCallId);
  }

  open(call: ToolCall): void {
    this.running.set(call.toolCallId, { preview: call.content ?? [], output: '' });
    this.beginMessage();
    this.send({ sessionUpdate: 'tool_call', ...call, status: 'pending' });
  }

  close(toolCallId: string, succeeded: boolean, content: ToolCallContent[] = []): void {
    const call = this.running.get(toolCallId);

    if (call) {
      this.running.delete(toolCallId);
      this.send({
        sessionUpdate: 'tool_call_update',
        toolCallId,
        status: succeeded ? 'completed' : 'failed',
        content: [...call.preview, ...content],
      });
    }
  }

  private hearOwn(event: EngineEvent): void {
    if (event.type === 'text_delta') {
      this.streamed += event.text;
      this.speak(event.text);
    } else if (event.type === 'reasoning_delta') {
      this.think(event.text);
    } else if (event.type === 'step_start') {
      this.streamed = '';
      this.endParagraph();
    } else if (event.type === 'retry') {
      // The protocol cannot take text back, so the remark goes where that text is.
      const remark = retryText(event);

      if (this.streamed) {
        this.paragraph(quoted(`${remark} The reply above is void.`));
      } else {
        this.notice('warning', remark);
      }

      this.streamed = '';
    } else if (event.type === 'message' && event.message.role === 'assistant') {
      this.paragraph(this.streamed ? '' : textOf(event.message));
    } else if (event.type === 'receipt') {
      this.paragraph(
        fenced(
          receiptLines(event.receipt)
            .map(({ text }) => text)
            .join('\n'),
        ),
      );
    } else if (event.type === 'status') {
      this.showStatus(event.status);
    } else if (event.type === 'turn_end') {
      for (const toolCallId of this.running.keys()) {
        this.close(toolCallId, false);
      }
    }
  }

  private speak(markdown: string): void {
    if (markdown !== '') {
      this.send({ sessionUpdate: 'agent_message_chunk', content: textBlock(this.gap + markdown) });
      this.gap = '';
      this.isInParagraph = true;
    }
  }

  private endParagraph(): void {
    this.gap = this.isInParagraph ? '\n\n' : '';
  }

  private think(text: string): void {
    this.send({ sessionUpdate: 'agent_thought_chunk', content: textBlock(text) });
  }

  private showOutput(toolCallId: string, text: string): void {
    const call = this.running.get(toolCallId);

    if (call) {
      call.output = (call.output + text).slice(-LIVE_OUTPUT_CHARACTERS);
      this.send({
        sessionUpdate: 'tool_call_update',
        toolCallId,
        content: [...call.preview, verbatim(call.output)],
      });
    }
  }

  private finish(toolCallId: string, result: ToolMessage): void {
    const tasks = result.isError ? undefined : result.display?.tasks;

    this.close(toolCallId, !result.isError, resultContent(result));

    if (tasks) {
      this.send({
        sessionUpdate: 'plan',
        entries: tasks.map(({ text, status }) => ({
          content: plainText(text),
          priority: 'medium',
          status: TASK_STATES[status],
        })),
      });
    }
  }
}
