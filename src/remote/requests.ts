/** An approval in the form that a notification shows and an answer is bound to. Both ends derive it alike. */
import type { ChatStatus } from '../protocol/chat.ts';
import type { ApprovalQuestion } from '../protocol/questions.ts';
import type { RemoteQuestion } from './messages.ts';
import type { ApprovalRequest } from './payloads.ts';

const MAX_NAME_CHARACTERS = 80;

/** The title, and the end of the path, which tells `work/app` from `personal/app`. */
export function nameOf({ title, workspace }: Pick<ChatStatus, 'title' | 'workspace'>): string {
  return [title?.slice(0, MAX_NAME_CHARACTERS), workspace.slice(-MAX_NAME_CHARACTERS)]
    .filter(Boolean)
    .join(' · ');
}

export function requestOf(
  origin: string,
  status: ChatStatus,
  { id, callId, toolName, display, reason, risk, limit }: RemoteQuestion & ApprovalQuestion,
): ApprovalRequest {
  const { title, subject, command, diff, details } = display;

  return {
    id,
    origin,
    chatId: status.id,
    chatName: nameOf(status),
    callId,
    action: { toolName, title, subject, command, diff, details, ...(limit && { partial: true }) },
    reason,
    risk,
  };
}
