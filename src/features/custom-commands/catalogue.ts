/** Finds the Markdown files that stand for slash commands. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readFrontMatter, textField } from '../../config/front-matter.ts';
import { isDirectory } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { DefinitionFolder } from '../../workspace/definitions/definition-folders.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';

const MAX_ENTRIES = 2000;
const MAX_DEPTH = 4;
const MAX_DESCRIPTION_CHARACTERS = 100;
const EXTENSION = /\.md$/i;

export type CustomCommand = { name: string; path: string } & (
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
export function loadCommands(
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
