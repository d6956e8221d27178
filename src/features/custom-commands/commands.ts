/** The user's and the project's Markdown files, as slash commands. */

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readFrontMatter, textField } from '../../config/front-matter.ts';
import { type Command, usageError } from '../../engine/command.ts';
import type { Say } from '../../i18n/language.ts';
import { isDirectory } from '../../platform/paths.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { DefinitionFolder } from '../../workspace/definitions/definition-folders.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';

/** A price such as `$5.00` or `$10` is no placeholder. */
const PLACEHOLDER = /(\\?)\$(ARGUMENTS\b|[1-9](?![.,]?\d))/g;
const WORD = /"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g;

const MAX_ENTRIES = 2000;
const MAX_DEPTH = 4;
const MAX_DESCRIPTION_CHARACTERS = 100;
const EXTENSION = /\.md$/i;

type CustomCommand = { name: string; path: string } & (
  | { description: string; template: string }
  /** It stays on the list, so that running it can say what is wrong. */
  | { problem: string }
);

function readCommand({ path: folder, project }: DefinitionFolder, names: string[]): CustomCommand {
  const path = join(folder, ...names);
  const name = `/${names.join(':').replace(EXTENSION, '').replace(/\s+/g, '-')}`;

  try {
    const document = readFrontMatter(readTextFile(path, project)?.text ?? '');
    const [firstLine = ''] = document.body.replace(/^#+\s*/, '').split('\n', 1);
    const description = textField(document, 'description') || firstLine.trim();

    return document.body === ''
      ? { name, path, problem: 'it has no text to send' }
      : {
          name,
          path,
          template: document.body,
          description: [...description].slice(0, MAX_DESCRIPTION_CHARACTERS).join(''),
        };
  } catch (error) {
    return { name, path, problem: messageOf(error) };
  }
}

/** `warn` hears of a folder that cannot be read whole, with a clause about it. */
function loadCommands(
  source: DefinitionFolder,
  warn: (path: string, problem: string) => void,
): CustomCommand[] {
  const commands: CustomCommand[] = [];
  const queue: string[][] = [[]];

  for (const names of queue) {
    const path = join(source.path, ...names);

    try {
      if (!isDirectory(path)) {
        commands.push(...(EXTENSION.test(path) ? [readCommand(source, names)] : []));
        continue;
      }

      const entries = readdirSync(path).filter((entry) => !entry.startsWith('.'));

      if (names.length > MAX_DEPTH || queue.length + entries.length > MAX_ENTRIES) {
        throw new Error(`commands may take up ${MAX_ENTRIES} files, in folders ${MAX_DEPTH} deep`);
      }

      queue.push(...entries.sort().map((entry) => [...names, entry]));
    } catch (error) {
      warn(path, messageOf(error));
    }
  }

  return commands;
}

/** Arguments are never searched for placeholders themselves. A template with no place for them gets them at its end. */
function fillTemplate(template: string, argument: string): string {
  const words = [...argument.matchAll(WORD)].map(
    ([word, doubleQuoted, singleQuoted]) => doubleQuoted ?? singleQuoted ?? word,
  );
  const hasPlace = [...template.matchAll(PLACEHOLDER)].some(([, backslash]) => !backslash);
  const filled = template.replace(PLACEHOLDER, (_whole, backslash: string, name: string) => {
    if (backslash) {
      return `$${name}`;
    }

    return name === 'ARGUMENTS' ? argument : (words[Number(name) - 1] ?? '');
  });

  return hasPlace || argument === '' ? filled : `${filled}\n\n${argument}`;
}

function commandOf(custom: CustomCommand, say: Say): Command {
  return {
    name: custom.name,
    path: custom.path,
    isPrompt: true,
    description: 'problem' in custom ? say('Cannot be used: {0}', custom.problem) : custom.description,
    run(_context, argument): CommandResult {
      if ('problem' in custom) {
        throw new BananaError('config', say('{0} cannot be used: {1}.', custom.path, custom.problem));
      }

      const text = fillTemplate(custom.template, argument).trim();

      if (text === '') {
        throw usageError(say('{0} needs an argument.', custom.name));
      }

      return { send: text };
    },
  };
}

export function customCommands(
  folders: readonly DefinitionFolder[],
  say: Say,
  warn: (text: string) => void,
): Command[] {
  return folders
    .flatMap((folder) =>
      loadCommands(folder, (path, problem) => warn(say('Skipped {0}: {1}.', path, problem))),
    )
    .map((custom) => commandOf(custom, say));
}
