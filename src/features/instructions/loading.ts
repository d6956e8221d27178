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
import { type InstructionPath, nestedNotesIn, OWN_FILE, systemPromptPaths } from './places.ts';

const CUT = '\n[The file is cut here. Read the rest if the task needs it.]';

export interface Instructions {
  /** The file's path, as the user and the model are shown it. */
  name: string;
  text: string;
}

type InstructionFile = SourceFile & TextFile;

function read(
  { workspace, say, warn }: InstructionReader,
  { path, owner }: InstructionPath,
): InstructionFile[] {
  const isUsers = owner === 'user';
  const project = owner === 'above' ? { ...workspace, root: dirname(path) } : workspace;

  try {
    const file = readTextFile(path, isUsers ? undefined : project);

    return file ? [{ ...file, path, isUsers, project }] : [];
  } catch (error) {
    warn(say('{0} was not loaded: {1}.', displayPath(workspace, path), messageOf(error)));

    return [];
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

/** A merged file counts once: as its copy in `BANANA.md` while that is current, and else by itself. */
function withoutRepeats(files: readonly InstructionFile[], file: InstructionFile): string {
  const beside = (name: string): InstructionFile | undefined =>
    files.find(({ path }) => path.toLowerCase() === join(dirname(file.path), name).toLowerCase());
  const own = beside(OWN_FILE);
  const blocks = blocksIn(own?.text ?? '');

  if (file.realPath !== own?.realPath) {
    return blocks.some(({ hash }) => hash === hashOf(file.bytes)) ? '' : file.text;
  }

  const outdated = blocks.filter(({ source, hash }, index) => {
    const original = beside(source);

    return (
      (original && hashOf(original.bytes) !== hash) ||
      blocks.findIndex((other) => other.hash === hash) < index
    );
  });

  return withoutBlocks(file.text, outdated);
}

/** What joins the system prompt, the most general first. No text is given twice. */
export async function systemPromptInstructions(reader: InstructionReader): Promise<Instructions[]> {
  const { workspace } = reader;
  const files = systemPromptPaths(workspace.root, reader).flatMap((path) => read(reader, path));
  const imports = new Imports(
    reader,
    files.map(({ realPath }) => realPath),
  );
  const all: Instructions[] = [];

  for (const file of files) {
    const source = { ...file, text: withoutRepeats(files, file) };

    all.push(...(await withImports(reader, imports, displayPath(workspace, file.path), source)));
  }

  return all.filter(({ text }, index) => all.findIndex((other) => other.text === text) === index);
}

/** The files of each name, less any text that an earlier one has, as when `CLAUDE.md` imports `AGENTS.md`. */
async function nestedInstructions(
  reader: InstructionReader,
  names: Iterable<string>,
): Promise<Map<string, Instructions[]>> {
  const { workspace } = reader;
  const given = systemPromptPaths(workspace.root, reader).map(({ path }) => path);
  const found = new Map<string, Instructions[]>();
  const earlier = new Set<string>();

  for (const name of names) {
    const [file] = read(reader, { path: join(workspace.root, name), owner: 'project' });
    const files = file
      ? await withImports(reader, new Imports(reader, [file.realPath, ...given]), name, file)
      : [];
    // Each note speaks for its own folder, so two folders may say the same.
    const keyOf = ({ text }: Instructions): string => `${dirname(name)}\0${text}`;

    found.set(
      name,
      files.filter((each) => !earlier.has(keyOf(each))),
    );

    for (const each of files) {
      earlier.add(keyOf(each));
    }
  }

  return found;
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

  for (const [name, files] of await nestedInstructions(reader, names)) {
    const text = files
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
  const nested = await nestedInstructions(reader, nestedNotesIn(messages).keys());
  const lines = [...(await systemPromptInstructions(reader)), ...[...nested.values()].flat()]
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
