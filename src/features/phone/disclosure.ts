/** What of a call or a reply may leave the machine, and how it is made to fit. */

import { plural } from '../../i18n/plural.ts';
import { cutAt } from '../../platform/cut.ts';
import type { CallDisplay } from '../../protocol/messages.ts';
import type { Action, ApprovalRequest } from '../../remote/payloads.ts';

/** As JSON. Once sealed, it is a third longer, and within `MAX_SEALED_LENGTH`. */
const MAX_PAYLOAD_BYTES = 250_000;
/** JSON takes at most six bytes for a character, so these fit whatever they hold. */
const EXCERPT_CHARACTERS = 5_000;
const REPLY_PIECE_CHARACTERS = 40_000;

/** A hunk with no old lines at all: the file is new, or was empty. */
const WHOLE_FILE = /^@@ -0,0 \+\d+(?:,(\d+))? @@/m;

/** Replaces the secrets in a text. */
export type Hide = (text: string) => string;

function fits(value: unknown): boolean {
  return Buffer.byteLength(JSON.stringify(value)) <= MAX_PAYLOAD_BYTES;
}

export function clip(text: string, characters: number): string {
  return text.length > characters ? `${cutAt(text, characters)}…` : text;
}

function excerptOfAction(action: Action, characters: number): Action {
  const cut = (text: string | undefined): string | undefined => text && clip(text, characters);

  return {
    toolName: clip(action.toolName, characters),
    title: clip(action.title, characters),
    subject: clip(action.subject, characters),
    command: cut(action.command),
    diff: cut(action.diff),
    details: cut(action.details),
    partial: true,
  };
}

/** Enough to recognise the request and deny it. */
export function excerptOf(request: ApprovalRequest, characters: number): ApprovalRequest {
  const { action, reason } = request;

  return {
    ...request,
    action: excerptOfAction(action, characters),
    reason: reason && clip(reason, characters),
  };
}

/** Nobody should approve a command or a change that they were not shown whole. */
function withoutSecrets(action: Action, hide: Hide): Action {
  const { subject, command, diff, details } = action;
  const hidden = {
    ...action,
    subject: hide(subject),
    command: command && hide(command),
    diff: diff && hide(diff),
    details: details && hide(details),
  };
  const isWhole = hidden.subject === subject && hidden.command === command && hidden.details === details;

  return isWhole ? hidden : { ...hidden, partial: true };
}

/** Names each field, so that one added to `CallDisplay` is not relayed by accident. */
export function actionOf(toolName: string, display: CallDisplay, hide: Hide): Action {
  const { title, subject, command, diff, details, isProtected } = display;

  if (isProtected) {
    return {
      toolName,
      title,
      subject,
      details: 'A protected file. Its text stays on the computer.',
      partial: true,
    };
  }

  const newFile = WHOLE_FILE.exec(diff ?? '');
  const whole = newFile
    ? {
        toolName,
        title,
        subject,
        command,
        details: `A new file of ${plural(Number(newFile[1] ?? 1), 'line')}.`,
      }
    : { toolName, title, subject, command, diff, details };
  const action = withoutSecrets(whole, hide);

  return fits(action) ? action : excerptOfAction(action, EXCERPT_CHARACTERS);
}

export function fitted(request: ApprovalRequest): ApprovalRequest {
  return fits(request) ? request : excerptOf(request, EXCERPT_CHARACTERS);
}

/** A reply too long for one message goes as several. */
export function piecesOf(markdown: string): string[] {
  return fits(markdown)
    ? [markdown]
    : (markdown.match(new RegExp(`.{1,${REPLY_PIECE_CHARACTERS}}`, 'gsu')) ?? []);
}
