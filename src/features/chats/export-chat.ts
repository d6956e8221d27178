/** `/export`. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { localDate } from '../../agent/briefing.ts';
import { fallbackTitle, firstPromptOf } from '../../agent/saved-chats/wording.ts';
import type { CommandContext } from '../../engine/command.ts';
import { isReadOnly, replaceFile, statusOf } from '../../platform/files.ts';
import { displayPath, isDirectory, isPresent, resolvePath } from '../../platform/paths.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { toMarkdown } from './markdown.ts';

const NAME_CHARACTERS = 50;
const SHOWN_LINES = 5;
const SHOWN_BYTES = 400;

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
