/** The messages in the rows of a Claude Code chat, without what the program adds for itself. */

import type { TextPart } from '../../../protocol/messages.ts';
import { fromClaudeCall } from '../../../tools/dialects/claude-calls.ts';
import {
  type Content,
  type ForeignCall,
  type Row,
  recordIn,
  recordsIn,
  type Step,
  stringIn,
  textIn,
  textPart,
} from './foreign-chat.ts';

const FOR_ITSELF = /^\s*<(system-reminder|local-command-(caveat|stdout|stderr))>/;
const NOT_TYPED =
  /^\s*(<(bash-(input|stdout|stderr)|task-notification|ide_\w+)>|\[Request interrupted by user)/;
const COMMAND = /^\s*<command-(name|message)>/;

export function contentOf(value: unknown): Content {
  const blocks = typeof value === 'string' ? [{ type: 'text', text: value }] : recordsIn(value);

  return blocks.flatMap(({ type, text, source }): Content => {
    const { media_type, data } = recordIn(source);

    if (type === 'image' && typeof media_type === 'string' && typeof data === 'string') {
      return [{ type: 'image', mimeType: media_type, base64: data }];
    }

    if (type === 'image' || type === 'document') {
      return [textPart(`[An attached ${type} was not copied.]`)];
    }

    return typeof text === 'string' ? [textPart(text)] : [];
  });
}

/** The line that the user typed for a slash command. */
function commandLineIn(text: string): string {
  const within = (tag: string): string => text.split(`<${tag}>`)[1]?.split(`</${tag}>`)[0] ?? '';

  return `${within('command-name')} ${within('command-args')}`.trim();
}

export function isCommand({ message }: Row): boolean {
  return COMMAND.test(textIn(contentOf(recordIn(message).content)));
}

/** A command that Claude Code answered itself, such as `/model`, is followed by such a row. */
export function isLocalOutput({ message, content }: Row): boolean {
  return /^\s*<local-command-std/.test(stringIn(recordIn(message).content ?? content) ?? '');
}

function userStep(row: Row, at: string | undefined): Step | undefined {
  const all = contentOf(recordIn(row.message).content);
  const own = all.filter((part) => part.type !== 'text' || !FOR_ITSELF.test(part.text));
  const typed = own.filter((part) => part.type !== 'text' || !NOT_TYPED.test(part.text));
  const text = textIn(typed);

  if (row.isCompactSummary) {
    return { kind: 'summary', text: textIn(all), at };
  }

  if (own.length === 0) {
    return undefined;
  }

  // A hidden row holds what a command or a skill expanded to, which the replies after it answer.
  if (row.isMeta || typed.length === 0) {
    return { kind: 'note', content: own, at };
  }

  return { kind: 'prompt', content: COMMAND.test(text) ? [textPart(commandLineIn(text))] : typed, at };
}

/** A row's step, and the calls in it by their ids. */
export function stepOf(row: Row): { step?: Step; calls: [id: string, call: ForeignCall][] } {
  const { content, model } = recordIn(row.message);
  const attachment = recordIn(row.attachment);
  const at = stringIn(row.timestamp);
  const calls: [string, ForeignCall][] = [];

  if (attachment.type === 'queued_command') {
    const kind = attachment.commandMode === 'task-notification' ? 'note' : 'steering';

    return { step: { kind, content: contentOf(attachment.prompt), at }, calls };
  }

  if (row.type === 'user') {
    return { step: userStep(row, at), calls };
  }

  if (row.type !== 'assistant' || model === '<synthetic>' || row.isApiErrorMessage) {
    return { calls };
  }

  const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : recordsIn(content);
  const parts = blocks.flatMap(({ type, text, id, name, input }: Row): (TextPart | ForeignCall)[] => {
    if (type !== 'tool_use') {
      return typeof text === 'string' ? [textPart(text)] : [];
    }

    const call: ForeignCall = {
      type: 'call',
      ...fromClaudeCall({ name: String(name), args: recordIn(input) }),
    };

    calls.push([String(id), call]);

    return [call];
  });

  return { step: { kind: 'reply', model: stringIn(model) ?? '', parts, at }, calls };
}
