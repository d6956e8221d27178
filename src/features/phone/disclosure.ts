/** What of a chat may leave the computer. Each kind of event is named here, so a new one is not relayed by accident. */
import { sep } from 'node:path';
import { cutAt } from '../../platform/cut.ts';
import { isWithin } from '../../platform/paths.ts';
import type { ChatStatus } from '../../protocol/chat.ts';
import type { EngineEvent, TurnEvent, TurnResult } from '../../protocol/events.ts';
import {
  type CallDisplay,
  type ImagePart,
  type Message,
  type ToolMessage,
  textOf,
  typedTextOf,
} from '../../protocol/messages.ts';
import type { ApprovalQuestion, Question } from '../../protocol/questions.ts';
import type { RemoteQuestion } from '../../remote/messages.ts';

/** Of a reply or a prompt, and of each text of a question. */
const MAX_CHARACTERS = 300_000;
/** Of the diff or command of a call that is not being asked about. */
const MAX_DISPLAY_CHARACTERS = 50_000;
const MAX_OUTPUT_CHARACTERS = 4_000;
const PROTECTED = 'A protected file. Its text stays on the computer.';

export interface Terms {
  /** Without it, only finished replies, calls and approvals leave. */
  isFull: boolean;
  canControl: boolean;
  home: string;
  /** Replaces the secrets in a text. */
  hide(text: string): string;
  showsProtected(result: ToolMessage): boolean;
  /** What a chat is called until it has a title. */
  fallbackTitle(): string | undefined;
}

export function clip(text: string, characters: number): string {
  return text.length > characters ? `${cutAt(text, characters)}…` : text;
}

/** Such as `~/work/app`. */
export function folderOf(path: string, home: string): string {
  return path !== home && isWithin(home, path)
    ? `~${sep}${path.slice(home.length).replace(/^[\\/]/, '')}`
    : path;
}

export function statusOf(status: ChatStatus, terms: Terms): ChatStatus {
  return {
    ...status,
    title: status.title ? terms.hide(status.title) : terms.fallbackTitle(),
    workspace: folderOf(status.workspace, terms.home),
  };
}

/** Every string of a JSON value, hidden and within the limit. */
function cleaned<Value>(value: Value, { hide }: Terms, characters = MAX_CHARACTERS): Value {
  return JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === 'string' ? clip(hide(each), characters) : each,
  );
}

export function displayOf(
  display: CallDisplay,
  terms: Terms,
  characters = MAX_DISPLAY_CHARACTERS,
): CallDisplay {
  const { title, subject, command, diff, details, tasks, isProtected } = display;
  const shown = isProtected ? { details: PROTECTED } : { command, diff, details, tasks };

  return cleaned({ title, subject, ...shown }, terms, characters);
}

/** Nobody should approve what they were not shown whole, and no phone opens a secret or changes a rule. */
function approvalOf(question: Question & ApprovalQuestion, terms: Terms): RemoteQuestion {
  const { id, chatId, kind, callId, toolName, risk, reason, isSensitive } = question;
  const display = displayOf(question.display, terms, MAX_CHARACTERS);
  const isWhole =
    (['subject', 'command', 'details'] as const).every(
      (field) => display[field] === question.display[field],
    ) && (display.diff?.length ?? 0) < MAX_CHARACTERS;

  return {
    ...{ id, chatId, kind, callId, toolName, risk, display },
    reason: reason && cleaned(reason, terms),
    ...((isSensitive || !isWhole) && { limit: 'deny_only' }),
  };
}

function questionOf(question: Question, terms: Terms): RemoteQuestion {
  if (question.kind === 'approve') {
    return approvalOf(question, terms);
  }

  const { id, chatId, title, isAboutWork } = question;

  return isAboutWork && terms.canControl && !('secret' in question && question.secret)
    ? cleaned(question, terms)
    : { id, chatId, kind: 'confirm', title: terms.isFull ? cleaned(title, terms) : '', limit: 'computer' };
}

/** That there was an image, without its bytes. */
function imagesOf({ content }: Message): ImagePart[] {
  return content.flatMap((part) => (part.type === 'image' ? { ...part, base64: '' } : []));
}

function resultOf(result: ToolMessage, terms: Terms): ToolMessage {
  const { role, callId, name, isError, display, userSaid } = result;
  const bare = { role, callId, name, isError, display: display && displayOf(display, terms), content: [] };

  if (!terms.isFull) {
    return bare;
  }

  const text = terms.showsProtected(result)
    ? PROTECTED
    : cleaned(textOf(result), terms, MAX_OUTPUT_CHARACTERS);

  return {
    ...bare,
    content: [{ type: 'text', text }, ...imagesOf(result)],
    userSaid: userSaid && cleaned(userSaid, terms),
  };
}

export function messageOf(message: Message, terms: Terms): Message | undefined {
  if (message.role === 'tool') {
    return resultOf(message, terms);
  }

  if (message.role === 'user') {
    const { role, id, steering, attachments, note } = message;
    const content = [{ type: 'text', text: typedTextOf(message) } as const, ...imagesOf(message)];

    return terms.isFull && !note ? cleaned({ role, id, steering, attachments, content }, terms) : undefined;
  }

  const { role, origin, stop } = message;
  const content = message.content.flatMap((part) =>
    part.type === 'text' || (part.type === 'reasoning' && terms.isFull)
      ? { type: part.type, text: part.text }
      : [],
  );

  return cleaned({ role, origin, stop, content }, terms);
}

function endingOf(result: TurnResult, terms: Terms): TurnResult {
  if (result.outcome === 'failed') {
    const { code, message } = result.failure;

    return { outcome: 'failed', failure: { code, message: terms.isFull ? cleaned(message, terms) : '' } };
  }

  return result.outcome === 'done' ? cleaned({ ...result, text: '' }, terms) : result;
}

/** A sub-agent's task and replies are for its parent. */
function childEventOf(event: TurnEvent, terms: Terms): TurnEvent | undefined {
  const isWork =
    event.type === 'message'
      ? event.message.role === 'tool'
      : ['turn_start', 'turn_end', 'tool_start', 'child'].includes(event.type);

  return isWork ? (eventOf(event, terms) as TurnEvent | undefined) : undefined;
}

/** Undefined for an event that stays here. Streamed text is `StreamedText`'s job. */
export function eventOf(event: EngineEvent, terms: Terms): EngineEvent | undefined {
  switch (event.type) {
    case 'turn_start':
    case 'question_closed':
      return event;
    case 'turn_end':
      return { ...event, result: endingOf(event.result, terms) };
    case 'status':
      return { ...event, status: statusOf(event.status, terms) };
    case 'question':
      return { ...event, question: questionOf(event.question, terms) };
    case 'tool_start': {
      const { type, id, name } = event.call;

      return { ...event, call: { type, id, name, arguments: '' }, display: displayOf(event.display, terms) };
    }
    case 'message': {
      const message = messageOf(event.message, terms);

      return message && { ...event, message };
    }
    case 'child': {
      const inner = childEventOf(event.event, terms);

      return inner && { ...event, event: inner };
    }
    case 'step_start':
    case 'retry':
    case 'usage':
    case 'notice':
    case 'jobs':
    case 'receipt':
    case 'tool_running':
    case 'tool_output':
      return terms.isFull ? cleaned(event, terms) : undefined;
    default:
      return undefined;
  }
}
