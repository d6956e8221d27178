/** Follows `@docs/style.md` in an instruction file to the files that it names. */

import { realpathSync } from 'node:fs';
import { dirname, extname, resolve } from 'node:path';
import type { Say } from '../../i18n/language.ts';
import { statusOf } from '../../platform/files.ts';
import { displayPath, expandHome, isWithin } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import { realOrAsGiven } from '../../workspace/bounds/protected-paths.ts';
import { findMentions, type Mention } from '../../workspace/definitions/mentions.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import { readTextFile, type TextFile } from '../../workspace/definitions/text-file.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { InstructionPlaces } from './places.ts';

/** The model gets this much of one file. */
export const MAX_FILE_CHARACTERS = 40_000;

const MAX_DEPTH = 5;
const MAX_FILES = 50;
const MAX_CHARACTERS = 200_000;
/** Each costs a look at the disk, and may cost a warning. */
const MAX_MENTIONS = 500;

/** In source code, an `@` is a decorator or a package. */
const PROSE_EXTENSION = /^(\.(md|mdc|mdx|markdown|txt))?$/i;
/** Unlike `@alice`, `@types/node` or `@app.route`, these can only be meant as files. */
const PLAINLY_A_FILE = /^(\.\.?|~)\/|\.(md|mdc|mdx|markdown|txt)$/i;
/** As in `@style.md#naming`. */
const ANCHOR = /(?<=\.\w{1,8})#[\w-]+/g;

export interface SourceFile extends Pick<TextFile, 'realPath' | 'text'> {
  /** As it was reached, which may be through a link. */
  path: string;
  /** Only the user's own files may import from outside the repository. */
  isUsers: boolean;
  /** The workspace that it came with, which for a file above the repository is its own folder. */
  project: Workspace;
}

/** The text without its code blocks, code spans and comments. */
async function proseOf(markdown: string): Promise<string> {
  const { marked } = await import('marked');
  const pieces: string[] = [];

  // With GitHub's extensions, the text between two `~/` would be struck out.
  marked.walkTokens(marked.lexer(markdown.slice(0, MAX_FILE_CHARACTERS), { gfm: false }), (token) => {
    if (token.type === 'html') {
      pieces.push(token.raw.replace(/<!--[\s\S]*?(?:-->|$)/g, ' '));
    } else if (token.type === 'text' && !token.tokens) {
      pieces.push(token.raw);
    }
  });

  return pieces.join('\n').replace(ANCHOR, '');
}

/** Gathers the imports of several instruction files, so that no file is given twice and one limit holds. */
export class Imports {
  private readonly seen: Set<string>;
  private files = 0;
  private characters = 0;
  private mentions = 0;

  /** `given` are the real paths of the files that the model gets anyway. */
  constructor(
    private readonly reader: InstructionReader,
    given: readonly string[],
  ) {
    this.seen = new Set(given);
  }

  /** Each file is followed by those that it imports. */
  async of(source: SourceFile, depth = 1): Promise<SourceFile[]> {
    const { workspace, say, warn } = this.reader;
    const importer = displayPath(workspace, source.path);
    const isProse = PROSE_EXTENSION.test(extname(source.path));
    const imported: SourceFile[] = [];

    if (!isProse || !source.text.includes('@')) {
      return imported;
    }

    const prose = await proseOf(source.text).catch(() => {
      warn(say('Nothing was imported into {0}: its Markdown is nested too deeply.', importer));

      return '';
    });

    for (const mention of findMentions(prose)) {
      try {
        const file = this.read(source, mention, depth);

        imported.push(...(file ? [file, ...(await this.of(file, depth + 1))] : []));
      } catch (error) {
        warn(
          say('{0} was not imported into {1}: {2}.', mention.names.at(-1) ?? '', importer, messageOf(error)),
        );

        if (this.mentions > MAX_MENTIONS || this.files >= MAX_FILES) {
          break;
        }
      }
    }

    return imported;
  }

  /** Undefined for a mention that is no import, or a file that is given already. */
  private read(source: SourceFile, { names }: Mention, depth: number): SourceFile | undefined {
    const { workspace } = this.reader;

    this.mentions += 1;

    if (this.mentions > MAX_MENTIONS) {
      throw new Error(`only the first ${MAX_MENTIONS} words that start with @ are looked up`);
    }

    // A file that is a link may have been written for either place.
    const folders = [source.realPath, source.path].map((each) => dirname(each));
    const path = names
      .flatMap((name) => folders.map((folder) => resolve(folder, expandHome(name, workspace.home))))
      .find((candidate) => statusOf(candidate)?.isFile());

    if (!path && PLAINLY_A_FILE.test(names.at(-1) ?? '')) {
      throw new Error('there is no such file');
    }

    const realPath = path && realpathSync.native(path);

    if (!realPath || this.seen.has(realPath)) {
      return undefined;
    }

    const isUsers = this.requireAllowed(source, path, realPath);

    if (depth > MAX_DEPTH) {
      throw new Error(`imports may nest ${MAX_DEPTH} deep`);
    }

    const text = readTextFile(realPath, isUsers ? undefined : source.project)?.text ?? '';
    const size = Math.min(text.length, MAX_FILE_CHARACTERS);

    if (this.files >= MAX_FILES || this.characters + size > MAX_CHARACTERS) {
      throw new Error(`imports may add up to ${MAX_FILES} files and ${MAX_CHARACTERS} characters`);
    }

    this.seen.add(realPath);
    this.files += 1;
    this.characters += size;

    return { path, realPath, text, isUsers, project: source.project };
  }

  /** Returns whether the file counts as the user's own. One in the repository never does, whoever names it. */
  private requireAllowed(source: SourceFile, path: string, realPath: string): boolean {
    const { workspace, configDirectory } = this.reader;
    const { protectedPaths } = workspace;
    const [repository] = foldersDownTo(source.project.root);
    // The config directory is protected for its keys, but the user's instructions live there too.
    const isOwnMarkdown =
      source.isUsers &&
      /\.md$/i.test(realPath) &&
      isWithin(realOrAsGiven(workspace, configDirectory), realPath);

    if (!isOwnMarkdown && protectedPaths.covers(realPath)) {
      throw new Error('it is, or leads to, a protected path');
    }

    if (!source.isUsers && !isWithin(repository, realPath)) {
      throw new Error('it is outside the repository, from where only your own AGENTS.md may import');
    }

    return isOwnMarkdown || (source.isUsers && ![path, realPath].some((each) => isWithin(repository, each)));
  }
}

export interface InstructionReader extends InstructionPlaces {
  workspace: Workspace;
  keys: readonly string[];
  say: Say;
  warn(text: string): void;
}
