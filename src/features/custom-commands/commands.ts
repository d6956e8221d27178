/** The user's and the project's Markdown files, as slash commands. */

import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readFrontMatter, textField } from '../../config/front-matter.ts';
import { type Command, usageError } from '../../engine/command.ts';
import type { Say } from '../../i18n/language.ts';
import { isDirectory, namesIn } from '../../platform/paths.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { entriesNamed } from '../../workspace/definitions/any-case.ts';
import { type DefinitionFolder, withVariables } from '../../workspace/definitions/definition-folders.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';

const MAX_ENTRIES = 2000;
const MAX_DEPTH = 4;
const MAX_DESCRIPTION_CHARACTERS = 100;
const EXTENSION = /\.md$/i;

/** `ownName` is what it is called unless it is a skill that names itself. Undefined for a skill that only the model may use. */
function readCommand(
  source: DefinitionFolder,
  path: string,
  ownName: string,
  say: Say,
  isSkill = false,
): Command | undefined {
  const nameOf = (text: string): string => `/${source.foreign?.prefix ?? ''}${text.replace(/\s+/g, '-')}`;
  let name = nameOf(ownName);

  try {
    const document = readFrontMatter(readTextFile(path, source.project)?.text ?? '');
    const [firstLine = ''] = document.body.replace(/^#+\s*/, '').split('\n', 1);
    const whole = textField(document, 'description') || firstLine.trim();
    const description = [...whole].slice(0, MAX_DESCRIPTION_CHARACTERS).join('');
    const template = withVariables(document.body, source, dirname(path));

    if (document.body === '') {
      throw new Error('it has no text to send');
    }

    if (isSkill && /^(false|no)$/i.test(textField(document, 'user-invocable'))) {
      return undefined;
    }

    name = nameOf((isSkill && textField(document, 'name')) || ownName);

    const run: Command['run'] = async (context, argument) => {
      const { fillTemplate, withOutputs } = await import('./template.ts');
      const opening = isSkill ? `The files of this skill are in ${dirname(path)}\n\n` : '';
      const pieces = fillTemplate(opening + template, argument, source.foreign !== undefined);
      const text = pieces.join('').trim();

      if (text === '') {
        throw usageError(say('{0} needs an argument.', name));
      }

      return {
        send:
          pieces.length > 1
            ? await context.session.betweenTurns(name, () => withOutputs(context, name, pieces))
            : text,
      };
    };

    return { name, path, isPrompt: true, description, run };
  } catch (error) {
    // It stays on the list, so that running it can say what is wrong.
    const description = say('Cannot be used: {0}', messageOf(error));
    const failure = new BananaError('config', say('{0} cannot be used: {1}.', path, messageOf(error)));

    return { name, path, isPrompt: true, description, run: () => Promise.reject(failure) };
  }
}

/** In Claude Code, each skill is a command too. */
export function skillCommandsIn(source: DefinitionFolder, say: Say): Command[] {
  return ['.', ...namesIn(source.path).sort().slice(0, MAX_ENTRIES)]
    .flatMap((name) => entriesNamed(join(source.path, name), 'SKILL.md').slice(0, 1))
    .flatMap((path) => readCommand(source, path, basename(dirname(path)), say, true) ?? []);
}

export function commandsIn(source: DefinitionFolder, say: Say, warn: (text: string) => void): Command[] {
  const commands: Command[] = [];
  const queue: string[][] = [[]];

  for (const names of queue) {
    const path = join(source.path, ...names);

    try {
      if (!isDirectory(path)) {
        // A plugin may name one file in place of a folder.
        const name = (names.join(':') || basename(path)).replace(EXTENSION, '');
        const command = EXTENSION.test(path) && readCommand(source, path, name, say);

        commands.push(...(command ? [command] : []));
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
