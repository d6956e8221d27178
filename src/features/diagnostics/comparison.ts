/** Finds what an edit broke, by showing a server the project as it is now, without the edit and with it. */

import type { CallChange } from '../../agent/journal.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import {
  changesBetween,
  DELETED,
  type FileStamps,
  MAX_SOURCE_BYTES,
  readSource,
  stampFiles,
  type WatchedFileEvent,
} from './disk.ts';
import type { LanguageServer } from './language-server.ts';
import { type Language, languageIdOf } from './languages.ts';
import { type FileState, type Problem, pairProblems } from './problems.ts';

const MAX_OPEN_FILES = 12;
const MAX_ROUNDS = 3;
const CLEAN: FileState = { text: '', problems: [] };

export interface EditedFile {
  path: string;
  /** Empty for a new file. */
  before: string;
  /** Absent for a deleted one. */
  after?: string;
}

/** All that one call changed in the files of one server. */
export interface CallEdits {
  files: EditedFile[];
  /** Other files that the model knows, oldest first. Many servers check only what is open. */
  neighbours: string[];
}

/** One file after an edit, and which of its problems the edit brought. */
export interface Finding extends FileState {
  path: string;
  introduced: Problem[];
}

export class Comparison {
  private isWarm = false;

  constructor(
    private readonly server: LanguageServer,
    private readonly workspace: Workspace,
    private readonly language: Language,
    private stamps: FileStamps,
    private readonly signal: AbortSignal,
  ) {}

  /** `isEdited` tells the model's own later edits from changes that came by another route. */
  async findIntroduced(edit: CallEdits, isEdited: (path: string) => boolean): Promise<Finding[]> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      await this.catchUp(edit.neighbours, edit.files);

      const findings = await this.compare(edit);
      // A server that is still loading the project can miss errors, which then look new.
      const isReliable = this.isWarm;

      this.isWarm = true;

      if (findings.length === 0) {
        return [];
      }

      const wasDisturbed = (await this.tellChanges()).some(
        ({ path }) =>
          languageIdOf(this.language, path) && !this.server.documents.has(path) && !isEdited(path),
      );

      if (isReliable && !wasDisturbed) {
        return findings;
      }
    }

    return [];
  }

  /** Those of the introduced problems that the files on disk still have, at their present lines. */
  async findRemaining(findings: Finding[]): Promise<Finding[]> {
    const paths = [...new Set(findings.map(({ path }) => path))];

    await this.catchUp(paths);

    const snapshot = await this.server.snapshot();

    return paths.flatMap((path) => {
      const now = snapshot.get(path) ?? CLEAN;
      const remaining = new Set(
        findings
          .filter((finding) => finding.path === path)
          .flatMap((finding) => {
            const introduced = new Set(finding.introduced);

            return [...pairProblems(finding, now)].flatMap(([next, old]) =>
              introduced.has(old) ? next : [],
            );
          }),
      );
      const introduced = now.problems.filter((problem) => remaining.has(problem));

      return introduced.length > 0 ? { ...now, path, introduced } : [];
    });
  }

  private async compare({ files }: CallEdits): Promise<Finding[]> {
    const { server } = this;

    for (const { path, before } of files) {
      server.show(path, before);
    }

    const baseline = await server.snapshot();

    for (const { path, after } of files) {
      if (after === undefined) {
        server.hide(path);
      } else {
        server.show(path, after);
      }
    }

    // A server keeps a closed file until it hears that it is gone, and may not look again at those that used it.
    server.tellChanges(
      files.flatMap(({ path, after }) => (after === undefined ? { path, type: DELETED } : [])),
    );

    return [...(await server.snapshot())]
      .filter(([file]) => baseline.has(file) || !server.documents.has(file))
      .map(([file, state]) => {
        const pairs = pairProblems(baseline.get(file) ?? CLEAN, state);

        return { ...state, path: file, introduced: state.problems.filter((problem) => !pairs.has(problem)) };
      })
      .filter(({ introduced }) => introduced.length > 0);
  }

  /** Brings the server level with the disk and opens `wanted`, but leaves `spared` as they are. */
  private async catchUp(wanted: string[], spared: EditedFile[] = []): Promise<void> {
    const { server } = this;
    const sources = wanted.filter((path) => languageIdOf(this.language, path));
    const paths = [...new Set([...server.documents.keys(), ...sources].reverse())].filter(
      (path) => !spared.some((file) => file.path === path),
    );

    await this.tellChanges();

    for (const [age, path] of [...paths.entries()].reverse()) {
      const text = age < MAX_OPEN_FILES ? readSource(path) : undefined;

      if (text !== undefined) {
        server.show(path, text);
      } else if (server.documents.has(path)) {
        server.hide(path);
      }
    }
  }

  private async tellChanges(): Promise<WatchedFileEvent[]> {
    const stamps = await stampFiles(this.workspace, this.language, this.signal);
    const changes = changesBetween(this.stamps, stamps);

    this.stamps = stamps;
    this.server.tellChanges(changes);

    return changes;
  }
}

/** For a file tool. `textsBefore` holds undefined for a file that could not be read. */
export function editsOfTool(textsBefore: ReadonlyMap<string, string | undefined>): EditedFile[] {
  return [...textsBefore].flatMap(([path, before]) => {
    const after = readSource(path);

    return before === undefined || after === undefined || after === before ? [] : { path, before, after };
  });
}

/** For a command, whose files only the checkpoints know. Undefined for a file that cannot be compared. */
export async function editOfCommand({
  path,
  change,
  readBefore,
}: CallChange): Promise<EditedFile | undefined> {
  const after = change === 'deleted' ? undefined : readSource(path);
  const bytes = change === 'added' ? Buffer.alloc(0) : await readBefore().catch(() => undefined);

  if (!bytes || bytes.length > MAX_SOURCE_BYTES || (after === undefined && change !== 'deleted')) {
    return undefined;
  }

  const before = new TextDecoder().decode(bytes);

  return before === after ? undefined : { path, before, after };
}
