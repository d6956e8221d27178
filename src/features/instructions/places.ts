/** Where instruction files may be. This loads at every start, and reads none of them. */
import { join, relative, sep } from 'node:path';
import type { Effect } from '../../permissions/effects.ts';
import { ancestorsOf, isWithin } from '../../platform/paths.ts';
import { type Message, textOf } from '../../protocol/messages.ts';
import { entriesNamed } from '../../workspace/definitions/any-case.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';

export const OWN_FILE = 'BANANA.md';
export const AGENTS_FILE = 'AGENTS.md';
export const MERGED_FILES = [AGENTS_FILE, 'CLAUDE.md', 'GEMINI.md'];

/** What is in these was written by others, for their own projects. */
const FOREIGN_FOLDERS = ['node_modules', '.git'];
const NESTED_NOTE = /^<note>\n# Instructions from (.+)\n/;

/** The files of the system prompt that exist, the most general first. */
export function systemPromptPaths(root: string, configDirectory: string): string[] {
  return [
    ...entriesNamed(configDirectory, AGENTS_FILE),
    ...foldersDownTo(root).flatMap((folder) =>
      [AGENTS_FILE, OWN_FILE].flatMap((name) => entriesNamed(folder, name)),
    ),
  ];
}

/** The workspace's file of this name, in the letter case that it has on disk if it is there. */
export function pathOfFile(root: string, name: string): string {
  return entriesNamed(root, name)[0] ?? join(root, name);
}

/** The `AGENTS.md` files between the workspace and what a call touched, as paths from the workspace. */
export function nestedFilesFor(root: string, effect: Effect): string[] {
  const touched = 'path' in effect ? effect.path : 'cwd' in effect ? effect.cwd : root;

  return [touched, ...ancestorsOf(touched)]
    .filter((folder) => folder !== root && isWithin(root, folder))
    .map((folder) => relative(root, folder))
    .filter((name) => !name.includes('\n') && !name.split(sep).some((part) => FOREIGN_FOLDERS.includes(part)))
    .reverse()
    .flatMap((folder) => entriesNamed(join(root, folder), AGENTS_FILE))
    .map((path) => relative(root, path));
}

/** By file, the latest note in which the model was given it. */
export function nestedNotesIn(messages: readonly Message[]): Map<string, string> {
  const notes = messages.filter((message) => message.role === 'user' && message.note).map(textOf);

  return new Map(
    notes.flatMap((note): [string, string][] => {
      const name = NESTED_NOTE.exec(note)?.[1];

      return name ? [[name, note]] : [];
    }),
  );
}
