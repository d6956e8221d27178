/** A conversation as a Markdown document. */

import { startOf } from '../../agent/saved-chats/wording.ts';
import type { Say } from '../../i18n/language.ts';
import { codeBlock } from '../../protocol/code-block.ts';
import {
  type AssistantMessage,
  callsOf,
  type Message,
  type ToolMessage,
  textOf,
  typedTextOf,
  type UserMessage,
} from '../../protocol/messages.ts';
import { withFencesClosed } from './fences.ts';

const SUBJECT_CHARACTERS = 100;

export interface ExportedChat {
  title: string;
  /** Shown as a list under the title. */
  facts: string[];
  messages: readonly Message[];
}

function escapeInline(text: string): string {
  return text.replace(/[\\`*_[\]<>&]/g, '\\$&');
}

/** A quotation ends whatever was opened inside it. */
function promptBlocks(message: UserMessage, say: Say): string[] {
  const images = message.content.flatMap(({ type }) => (type === 'image' ? 'image' : []));
  const attached = message.attachments ?? images;

  return [
    `## ${say('You')}`,
    typedTextOf(message).trim().replace(/\r\n?/g, '\n').replace(/^/gm, '> '),
    ...(attached.length > 0 ? [say('Attached: {0}', escapeInline(attached.join(', ')))] : []),
  ];
}

function replyBlocks(message: AssistantMessage, say: Say): string[] {
  const text = textOf(message).trim();

  return [
    ...(text ? [withFencesClosed(text)] : []),
    ...(message.stop === 'interrupted' ? [`*${say('Interrupted.')}*`] : []),
  ];
}

/** Folded, so that the talk can be read past it. */
function callBlocks(result: ToolMessage, callArguments: string, say: Say): string[] {
  const { name, display, isError } = result;
  const action = startOf(`${display?.title ?? name} ${display?.subject ?? ''}`, SUBJECT_CHARACTERS);
  const summary = isError ? say('{0} (failed)', action) : action;
  const [input, language] =
    display?.command !== undefined
      ? [display.command, 'sh']
      : display?.diff
        ? [display.diff, 'diff']
        : [callArguments, 'json'];

  return [
    `<details>\n<summary>${summary.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</summary>`,
    codeBlock(input, language),
    ...(textOf(result).trim() ? [codeBlock(textOf(result))] : []),
    '</details>',
  ];
}

/** Reasoning, the program's notes to the model and the contents of attachments are left out. */
export function toMarkdown({ title, facts, messages }: ExportedChat, say: Say): string {
  const blocks = [`# ${escapeInline(title)}`, facts.map((fact) => `- ${escapeInline(fact)}`).join('\n')];
  const argumentsById = new Map<string, string>();
  let speaker: Message['role'] | undefined;

  for (const message of messages) {
    if (message.role === 'tool') {
      blocks.push(...callBlocks(message, argumentsById.get(message.callId) ?? '', say));
    } else if (message.role === 'assistant') {
      for (const call of callsOf(message)) {
        argumentsById.set(call.id, call.arguments);
      }

      blocks.push(...(speaker === 'assistant' ? [] : ['## Banana']), ...replyBlocks(message, say));
      speaker = 'assistant';
    } else if (!message.note) {
      blocks.push(...promptBlocks(message, say));
      speaker = 'user';
    }
  }

  return `${blocks.join('\n\n')}\n`;
}
