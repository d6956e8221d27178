/** `/export`: saves a conversation as a Markdown document. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fallbackTitle, firstPromptOf, startOf } from '../../agent/saved-chats/wording.ts';
import { localDate } from '../../agent/system-prompt.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { Say } from '../../i18n/language.ts';
import { isReadOnly, replaceFile, statusOf } from '../../platform/files.ts';
import { displayPath, isDirectory, isPresent, resolvePath } from '../../platform/paths.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { codeBlock } from '../../protocol/code-block.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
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

const NAME_CHARACTERS = 50;
const SHOWN_LINES = 5;
const SHOWN_BYTES = 400;

const SUBJECT_CHARACTERS = 100;

interface ExportedChat {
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
function toMarkdown({ title, facts, messages }: ExportedChat, say: Say): string {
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

function freePathIn(directory: string, title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['chat'];
  const name = [...words.join('-')].slice(0, NAME_CHARACTERS).join('');
  let path = join(directory, `${name}.md`);

  for (let number = 2; isPresent(path); number += 1) {
    path = join(directory, `${name}-${number}.md`);
  }

  return path;
}

/** Asks again if the file changes while the question is open. */
async function mayWrite({ ask, say }: CommandContext, path: string): Promise<boolean> {
  let agreedVersion: number | undefined;

  for (let status = statusOf(path); status && status.ctimeMs !== agreedVersion; status = statusOf(path)) {
    if (!status.isFile() || isReadOnly(path, status)) {
      throw new Error(say('it is read-only, or not a regular file'));
    }

    const start = readFileSync(path).toString('utf8', 0, SHOWN_BYTES).split('\n', SHOWN_LINES).join('\n');
    const details = `${say('{0} already holds {1} bytes, beginning:', path, status.size)}\n${start}`;

    if (!(await ask({ kind: 'confirm', title: say('Replace this file?'), details }))) {
      return false;
    }

    agreedVersion = status.ctimeMs;
  }

  return true;
}

export async function exportChat(context: CommandContext, argument: string): Promise<CommandResult> {
  const { session, say } = context;
  const { id, provider, model, workspace } = session.status;
  const messages = session.chat.readTranscript();

  if (messages.length === 0) {
    return { text: say('There is nothing to export yet.') };
  }

  const title = session.chat.title ?? fallbackTitle(firstPromptOf(messages));
  const facts = [
    say('Chat: {0}', id),
    say('Model: {0}', `${provider}/${model}`),
    say('Folder: {0}', workspace),
    say('Exported: {0}', localDate(new Date())),
  ];
  const given = argument.replace(/^(["'])(.*)\1$/, '$2');

  try {
    const target = resolvePath(session.workspace, given);
    const path = isDirectory(target) || given.endsWith('/') ? freePathIn(target, title) : target;

    if (!(await mayWrite(context, path))) {
      return { text: say('Nothing was exported.') };
    }

    replaceFile(path, Buffer.from(toMarkdown({ title, facts, messages }, say)));

    return { text: say('Exported to {0}.', displayPath(session.workspace, path)) };
  } catch (error) {
    throw new BananaError('storage', say('Cannot export to {0}: {1}.', given || workspace, messageOf(error)));
  }
}
