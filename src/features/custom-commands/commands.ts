/** The user's and the project's Markdown files, as slash commands. */

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readFrontMatter, textField } from '../../config/front-matter.ts';
import { type Command, usageError } from '../../engine/command.ts';
import type { Say } from '../../i18n/language.ts';
import { isDirectory } from '../../platform/paths.ts';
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

function readCommand({ path: folder, project }: DefinitionFolder, names: string[], say: Say): Command {
  const path = join(folder, ...names);
  const name = `/${names.join(':').replace(EXTENSION, '').replace(/\s+/g, '-')}`;

  try {
    const document = readFrontMatter(readTextFile(path, project)?.text ?? '');
    const [firstLine = ''] = document.body.replace(/^#+\s*/, '').split('\n', 1);
    const whole = textField(document, 'description') || firstLine.trim();
    const description = [...whole].slice(0, MAX_DESCRIPTION_CHARACTERS).join('');

    if (document.body === '') {
      throw new Error('it has no text to send');
    }

    const run: Command['run'] = (_context, argument) => {
      const text = fillTemplate(document.body, argument).trim();

      if (text === '') {
        throw usageError(say('{0} needs an argument.', name));
      }

      return { send: text };
    };

    return { name, path, isPrompt: true, description, run };
  } catch (error) {
    // It stays on the list, so that running it can say what is wrong.
    const description = say('Cannot be used: {0}', messageOf(error));
    const failure = new BananaError('config', say('{0} cannot be used: {1}.', path, messageOf(error)));

    return { name, path, isPrompt: true, description, run: () => Promise.reject(failure) };
  }
}

export function commandsIn(source: DefinitionFolder, say: Say, warn: (text: string) => void): Command[] {
  const commands: Command[] = [];
  const queue: string[][] = [[]];

  for (const names of queue) {
    const path = join(source.path, ...names);

    try {
      if (!isDirectory(path)) {
        commands.push(...(EXTENSION.test(path) ? [readCommand(source, names, say)] : []));
        continue;
      }

      const entries = readdirSync(path).filter((entry) => !entry.startsWith('.'));

      if (names.length > MAX_DEPTH || queue.length + entries.length > MAX_ENTRIES) {
        throw new Error(`commands may take up ${MAX_ENTRIES} files, in folders ${MAX_DEPTH} deep`);
      }

      queue.push(...entries.sort().map((entry) => [...names, entry]));
    } catch (error) {
      warn(say('Skipped {0}: {1}.', path, messageOf(error)));
    }
  }

  return commands;
}
