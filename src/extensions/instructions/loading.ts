/** Reads instruction files into what the model is told. */

import { basename, dirname, join } from 'node:path';
import type { Chat } from '../../agent/chat.ts';
import { concealKeys } from '../../agent/concealment.ts';
import { cutAt } from '../../protocol/cut.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Say } from '../../protocol/language.ts';
import { hashOf } from '../../workspace/files.ts';
import { displayPath } from '../../workspace/paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { readTextFile, type TextFile } from '../text-file.ts';
import { blocksIn, withoutBlocks } from './blocks.ts';
import { AGENTS_FILE, nestedNotesIn, OWN_FILE, standingPaths } from './places.ts';

const MAX_CHARACTERS = 40_000;
const CUT = '\n[The file is cut here. Read the rest with read_file if the task needs it.]';

export interface Reader {
  workspace: Workspace;
  configDirectory: string;
  keys: readonly string[];
  say: Say;
  warn(text: string): void;
}

export interface Instructions {
  /** The file's path, as the user and the model are shown it. */
  name: string;
  text: string;
}

function read({ workspace, configDirectory, say, warn }: Reader, path: string): TextFile | undefined {
  try {
    return readTextFile(path, dirname(path) === configDirectory ? undefined : workspace);
  } catch (error) {
    warn(say('{0} was not loaded: {1}.', displayPath(workspace, path), messageOf(error)));

    return undefined;
  }
}

function fitted({ keys, say, warn }: Reader, name: string, whole: string): Instructions {
  const text = concealKeys(whole.trim(), keys);

  if (text.length <= MAX_CHARACTERS) {
    return { name, text };
  }

  warn(say('Only the first {0} characters of {1} are loaded. Shorten it.', MAX_CHARACTERS, name));

  return { name, text: cutAt(text, MAX_CHARACTERS) + CUT };
}

/** What joins the system prompt, the most general first. No text is given twice. */
export function standingInstructions(reader: Reader): Instructions[] {
  const { workspace, configDirectory } = reader;
  const agentsPath = join(workspace.root, AGENTS_FILE);
  const files = new Map(
    standingPaths(workspace.root, configDirectory).map((path) => [path, read(reader, path)]),
  );
  const agents = files.get(agentsPath);
  const blocks = blocksIn(files.get(join(workspace.root, OWN_FILE))?.text ?? '');
  const isMerged = agents !== undefined && blocks.some(({ hash }) => hash === hashOf(agents.bytes));
  const outdated = agents && !isMerged ? blocks.filter(({ source }) => source === AGENTS_FILE) : [];

  if (isMerged) {
    files.delete(agentsPath);
  }

  return [...files]
    .map(([path, file]) => {
      const text = withoutBlocks(file?.text ?? '', basename(path) === OWN_FILE ? outdated : []);

      return fitted(reader, displayPath(workspace, path), text);
    })
    .filter(({ text }, index, all) => text !== '' && all.findIndex((other) => other.text === text) === index);
}

export function nestedInstructions(reader: Reader, name: string): Instructions {
  return fitted(reader, name, read(reader, join(reader.workspace.root, name))?.text ?? '');
}

export function headingOf(name: string): string {
  return `Instructions from ${name}`;
}

/** Gives the model each of these nested files that the conversation does not hold as it now is. */
export function tellNested(reader: Reader, chat: Chat, names: Iterable<string>): void {
  const told = nestedNotesIn(chat.history.messages);

  for (const name of names) {
    const { text } = nestedInstructions(reader, name);
    const body = text ? `They apply to the files in ${dirname(name)}/.\n\n${text}` : 'They no longer apply.';
    const note = `# ${headingOf(name)}\n${body}`;

    if ((text || told.has(name)) && told.get(name) !== `<note>\n${note}\n</note>`) {
      chat.addNote(note);
    }
  }
}
