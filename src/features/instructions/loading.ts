/** Reads instruction files into what the model is told, and lists them for `/instructions`. */

import { dirname, join } from 'node:path';
import type { Chat } from '../../agent/log/chat.ts';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import { cutAt } from '../../platform/cut.ts';
import { hashOf } from '../../platform/files.ts';
import { displayPath } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Message } from '../../protocol/messages.ts';
import { readTextFile, type TextFile } from '../../workspace/definitions/text-file.ts';
import { blocksIn, withoutBlocks } from './blocks.ts';
import { Imports, type InstructionReader, MAX_FILE_CHARACTERS, type SourceFile } from './imports.ts';
import { AGENTS_FILE, nestedNotesIn, OWN_FILE, pathOfFile, systemPromptPaths } from './places.ts';

const CUT = '\n[The file is cut here. Read the rest with read_file if the task needs it.]';

export interface Instructions {
  /** The file's path, as the user and the model are shown it. */
  name: string;
  text: string;
}

function read(
  { workspace, configDirectory, say, warn }: InstructionReader,
  path: string,
): TextFile | undefined {
  try {
    return readTextFile(path, dirname(path) === configDirectory ? undefined : workspace);
  } catch (error) {
    warn(say('{0} was not loaded: {1}.', displayPath(workspace, path), messageOf(error)));

    return undefined;
  }
}

function withinLimit({ keys, say, warn }: InstructionReader, name: string, whole: string): Instructions {
  const text = concealKeys(whole.trim(), keys);

  if (text.length <= MAX_FILE_CHARACTERS) {
    return { name, text };
  }

  warn(say('Only the first {0} characters of {1} are loaded. Shorten it.', MAX_FILE_CHARACTERS, name));

  return { name, text: cutAt(text, MAX_FILE_CHARACTERS) + CUT };
}

/** The file, and then those that it imports. */
async function withImports(
  reader: InstructionReader,
  imports: Imports,
  name: string,
  file: SourceFile,
): Promise<Instructions[]> {
  const imported = await imports.of(file);

  return [
    withinLimit(reader, name, file.text),
    ...imported.map(({ realPath, text }) =>
      withinLimit(reader, displayPath(reader.workspace, realPath), text),
    ),
  ].filter(({ text }) => text !== '');
}

/** A folder's `AGENTS.md` counts once: as its copy in `BANANA.md` while that is current, and else by itself. */
function withoutRepeats(
  files: ReadonlyMap<string, TextFile | undefined>,
  path: string,
  text: string,
): string {
  const agentsPath = pathOfFile(dirname(path), AGENTS_FILE);
  const ownPath = pathOfFile(dirname(path), OWN_FILE);
  const agents = files.get(agentsPath);
  const blocks = blocksIn(files.get(ownPath)?.text ?? '');

  if (!agents) {
    return text;
  }

  if (blocks.some(({ hash }) => hash === hashOf(agents.bytes))) {
    return path === agentsPath ? '' : text;
  }

  return withoutBlocks(text, path === ownPath ? blocks.filter(({ source }) => source === AGENTS_FILE) : []);
}

/** What joins the system prompt, the most general first. No text is given twice. */
export async function systemPromptInstructions(reader: InstructionReader): Promise<Instructions[]> {
  const { workspace, configDirectory } = reader;
  const files = new Map(
    systemPromptPaths(workspace.root, configDirectory).map((path) => [path, read(reader, path)]),
  );
  const imports = new Imports(
    reader,
    [...files.values()].flatMap((file) => file?.realPath ?? []),
  );
  const all: Instructions[] = [];

  for (const [path, file] of files) {
    if (file) {
      const text = withoutRepeats(files, path, file.text);
      const source = { path, realPath: file.realPath, text, isUsers: dirname(path) === configDirectory };

      all.push(...(await withImports(reader, imports, displayPath(workspace, path), source)));
    }
  }

  return all.filter(({ text }, index) => all.findIndex((other) => other.text === text) === index);
}

async function nestedInstructions(reader: InstructionReader, name: string): Promise<Instructions[]> {
  const { workspace, configDirectory } = reader;
  const path = join(workspace.root, name);
  const file = read(reader, path);

  if (!file) {
    return [];
  }

  const imports = new Imports(reader, [file.realPath, ...systemPromptPaths(workspace.root, configDirectory)]);

  return withImports(reader, imports, name, { ...file, path, isUsers: false });
}

export function headingOf(name: string): string {
  return `Instructions from ${name}`;
}

/** Gives the model each of these nested files that the conversation does not hold as it now is. */
export async function tellNested(
  reader: InstructionReader,
  chat: Chat,
  names: Iterable<string>,
): Promise<void> {
  const told = nestedNotesIn(chat.history.messages);

  for (const name of names) {
    const text = (await nestedInstructions(reader, name))
      .map((file) => (file.name === name ? file.text : `## ${headingOf(file.name)}\n${file.text}`))
      .join('\n\n');
    const body = text ? `They apply to the files in ${dirname(name)}/.\n\n${text}` : 'They no longer apply.';
    const note = `# ${headingOf(name)}\n${body}`;

    if ((text || told.has(name)) && told.get(name) !== `<note>\n${note}\n</note>`) {
      chat.addNote(note);
    }
  }
}

export async function describeInstructions(
  given: InstructionReader,
  messages: readonly Message[],
): Promise<string> {
  const { say } = given;
  const warnings: string[] = [];
  const reader = { ...given, warn: (text: string): void => void warnings.push(text) };
  const nested = await Promise.all(
    [...nestedNotesIn(messages).keys()].map((name) => nestedInstructions(reader, name)),
  );
  const lines = [...(await systemPromptInstructions(reader)), ...nested.flat()]
    .filter(({ text }) => text !== '')
    .map(({ name, text }) => {
      const merged = blocksIn(text).map(({ source }) => source);

      return merged.length > 0
        ? say('{0}: {1} characters, with a copy of {2}', name, text.length, merged.join(', '))
        : say('{0}: {1} characters', name, text.length);
    });
  const none = say('No instructions are loaded. /init writes a BANANA.md.');

  return [...(lines.length > 0 ? lines : [none]), ...warnings].join('\n');
}
