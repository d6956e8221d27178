/** Where instruction files may be. This loads at every start, and reads none of them. */
import { join, relative, sep } from 'node:path';
import type { ImportedInstructions } from '../../engine/configuration/imported.ts';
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

export interface InstructionPlaces {
  configDirectory: string;
  imported?: ImportedInstructions;
}

export interface InstructionPath {
  path: string;
  /** A file `above` the repository may lead only into its own folder, and the user's anywhere. */
  owner: 'user' | 'above' | 'project';
}

/** The files of the system prompt that exist, the most general first. */
export function systemPromptPaths(
  root: string,
  { configDirectory, imported }: InstructionPlaces,
): InstructionPath[] {
  const of = (owner: InstructionPath['owner'], paths: string[] = []): InstructionPath[] =>
    paths.map((path) => ({ path, owner }));

  return [
    ...of('user', [...(imported?.ofUser() ?? []), ...entriesNamed(configDirectory, AGENTS_FILE)]),
    ...of('above', imported?.above()),
    ...foldersDownTo(root).flatMap((folder) =>
      of('project', [
        ...entriesNamed(folder, AGENTS_FILE),
        ...(imported?.inFolder(folder, false) ?? []),
        ...entriesNamed(folder, OWN_FILE),
      ]),
    ),
  ];
}

/** The workspace's file of this name, in the letter case that it has on disk if it is there. */
export function pathOfFile(root: string, name: string): string {
  return entriesNamed(root, name)[0] ?? join(root, name);
}

/** The instruction files between the workspace and what a call touched, as paths from the workspace. */
export function nestedFilesFor(root: string, effect: Effect, imported?: ImportedInstructions): string[] {
  const touched = 'path' in effect ? effect.path : 'cwd' in effect ? effect.cwd : root;

  return [touched, ...ancestorsOf(touched)]
    .filter((folder) => folder !== root && isWithin(root, folder))
    .map((folder) => relative(root, folder))
    .filter((name) => !name.includes('\n') && !name.split(sep).some((part) => FOREIGN_FOLDERS.includes(part)))
    .reverse()
    .map((name) => join(root, name))
    .flatMap((folder) => [...entriesNamed(folder, AGENTS_FILE), ...(imported?.inFolder(folder, true) ?? [])])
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
