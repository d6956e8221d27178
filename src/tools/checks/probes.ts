/**
 * Has the shell write down when each check starts and how it ends. The notes go to a file in the temporary
 * folder, which a command can reach from the sandbox, from a terminal and from another shell alike.
 */
import { closeSync, fstatSync, lstatSync, mkdtempSync, openSync, readSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { forShell } from '../../platform/shell-word.ts';
import { withPlainRoot } from '../../platform/windows/names.ts';
import type { FoundCheck, Script } from './finding.ts';

const MAX_NOTES_BYTES = 8 * 1024 * 1024;
const SEPARATOR = '\x1f';
/** Longer than a tick of the clock by which files are dated, so that a later write has a later date. */
const TICK_SECONDS = 0.02;

/** One run of a check. */
export interface Run {
  check: FoundCheck;
  directory: string;
  /** Of the check's `variables`. */
  values: string[];
  /** Absent until it has ended. */
  code?: number;
  /** By the clock that dates files. Only for a check that precedes a writer. */
  endedAtMs?: number;
}

export class Probes {
  private readonly directory: string;
  private readonly path: string;
  /** We read only through this, since a command could put something else at the path. */
  private readonly descriptor: number;
  private last: { runs: Run[] | undefined } | undefined;

  constructor(
    temporaryFolder: string,
    private readonly checks: readonly FoundCheck[],
  ) {
    this.directory = mkdtempSync(join(temporaryFolder, 'banana-checks-'));
    this.path = join(this.directory, 'notes');
    this.descriptor = openSync(this.path, 'w+', 0o600);
  }

  /** The same script with the probes in it. No line break is added, so the shell's messages keep their numbers. */
  insertInto({ source, watched, inner }: Script): string {
    const edits = [
      ...watched.flatMap(({ pos, end, check }) => [
        { pos, end: pos, text: `{ ${this.note('start', check)}; ` },
        { pos: end, end, text: this.ending(check) },
      ]),
      ...inner.map(({ pos, end, script, quote }) => ({ pos, end, text: quote(this.insertInto(script)) })),
    ].sort((first, second) => first.pos - second.pos);
    const pieces = edits.flatMap(({ pos, text }, index) => [source.slice(edits[index - 1]?.end, pos), text]);
    const writer = `banana_note() { printf '%s\\0' "$1${SEPARATOR}$2" >>${forShell(this.path)}; return "$1"; }`;

    // A script that does not parse has no probes, and the shell quotes it as it is.
    if (edits.length === 0) {
      return source;
    }

    return `{ ${writer}; banana_note 0 begin; } 2>/dev/null; ${pieces.join('')}${source.slice(edits.at(-1)?.end)}`;
  }

  /** In the order of their starts. Undefined when the notes could not be written, or were removed. */
  read(): Run[] | undefined {
    if (this.last) {
      return this.last.runs;
    }

    const { size, nlink } = fstatSync(this.descriptor);

    if (size === 0 || size > MAX_NOTES_BYTES || nlink === 0) {
      return undefined;
    }

    const bytes = Buffer.alloc(size);

    readSync(this.descriptor, bytes, 0, size, 0);

    return this.runsIn(bytes.toString().split('\0').slice(0, -1));
  }

  /** `read` goes on giving what was written until now. */
  close(): void {
    if (!this.last) {
      this.last = { runs: this.read() };
      closeSync(this.descriptor);
      rmSync(this.directory, { recursive: true, force: true });
    }
  }

  /** Leaves `$?` and `$_` as they were, sets off neither `set -e` nor a trap, and stays out of `set -x`. */
  private note(event: 'start' | 'end', check: FoundCheck): string {
    const stamp =
      event === 'end' && check.precedesWriter
        ? `$(mktemp ${forShell(join(this.directory, 'XXXXXX'))}; sleep ${TICK_SECONDS})`
        : '';
    const variables = check.variables.map((name) => `\${${name}-}`);
    const fields = [event, stamp, this.checks.indexOf(check), `\${PWD-}`, ...variables].join(SEPARATOR);

    return `{ banana_note "$?" "${fields}" "\${_-}" && : "\${_-}"; } 2>/dev/null`;
  }

  /** The last command fails as the check did, which is when `set -e` and a trap take effect. */
  private ending(check: FoundCheck): string {
    const note = this.note('end', check);

    return ` && ${note} || ${note}; (exit "$?") 2>/dev/null; }`;
  }

  private runsIn(notes: string[]): Run[] {
    const runs: Run[] = [];
    const unfinished = new Map<string, Run[]>();

    for (const note of notes) {
      const [code, event, stamp, ...identity] = note.split(SEPARATOR);
      const [index, directory = '', ...values] = identity;
      const check = this.checks[Number(index)];
      const waiting = unfinished.get(identity.join()) ?? [];

      unfinished.set(identity.join(), waiting);

      if (check && event === 'start') {
        const run = { check, directory: withPlainRoot(directory), values };

        runs.push(run);
        waiting.push(run);
      } else {
        const endedAtMs = stamp ? lstatSync(stamp, { throwIfNoEntry: false })?.mtimeMs : undefined;

        Object.assign(waiting.shift() ?? {}, { code: Number(code), endedAtMs });
      }
    }

    return runs;
  }
}
