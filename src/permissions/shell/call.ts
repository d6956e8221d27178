/** One run of one program, and the ways in which its row reports what it does. */

import { dirname, isAbsolute, resolve } from 'node:path';
import { isPresent } from '../../platform/paths.ts';
import type { Findings } from './findings.ts';
import { diskPath, realPathFrom } from './globs.ts';
import type { Argument, FilePart, PlannedDestruction, ProgramPart } from './parts.ts';
import { riskOfSetting } from './variables.ts';
import type { ShellState } from './words.ts';

const NO_FILE = /^\/dev\/(null|zero|u?random|stdin|stdout|stderr)$/;

export interface Scope extends ShellState {
  /** `cwd` holds only if the commands so far succeeded. */
  isDoubtful: boolean;
  /** Whether `CDPATH` may send `cd` somewhere else. */
  hasSearchPath: boolean;
}

export interface Shell {
  findings: Findings;
  script(source: string, scope: Scope): void;
  run(words: Argument[], scope: Scope, input?: Argument): ProgramPart | undefined;
}

type FileUse = Omit<FilePart, 'kind' | 'path'>;

export function noteFile(shell: Shell, { cwd }: Scope, { text, value }: Argument, use: FileUse): void {
  const isPipe = value === undefined && /^<\([^()]*\)$/.test(text);

  if (!isPipe && !NO_FILE.test(value ?? '')) {
    shell.findings.add({
      kind: 'file',
      ...use,
      path: value === undefined ? undefined : realPathFrom(cwd, value),
    });
  }
}

export function setVariable(shell: Shell, scope: Scope, name: string, setting: Argument): void {
  const { text, value } = setting;
  const risk = riskOfSetting(name, setting);

  shell.findings.noteVariable(name, /^-?\d+$/.test(value ?? ''));

  if (risk === 'code' || (risk === 'command' && value === undefined)) {
    shell.findings.add({ kind: 'hidden', text, why: `sets ${name}, which can hold commands` });
  } else if (risk !== 'none') {
    shell.findings.add({ kind: 'caveat', text, why: `sets ${name}, which can change what a command runs` });
  }

  if (risk === 'command' && value) {
    const start = shell.findings.parts.length;

    shell.script(value, { ...scope });
    shell.findings.mask(start);
  }
}

export class Call {
  readonly args: Argument[];
  /** Where the program takes relative paths from. An option such as `git -C` moves it. */
  cwd: string | undefined;

  constructor(
    private readonly shell: Shell,
    readonly part: ProgramPart,
    readonly scope: Scope,
    /** The here-document or here-string on its standard input. */
    readonly input: Argument | undefined,
  ) {
    this.args = part.words.slice(1);
    this.cwd = scope.cwd;
  }

  caveat(why: string): void {
    this.shell.findings.add({ kind: 'caveat', text: this.part.text, why });
  }

  hide(why: string): void {
    this.shell.findings.add({ kind: 'hidden', text: this.part.text, why });
  }

  files(files: readonly Argument[], access: FilePart['access'], more: Partial<FileUse> = {}): void {
    for (const file of files) {
      noteFile(this.shell, this.inner(), file, { text: this.part.text, access, ...more });
    }
  }

  /** For arguments of unknown meaning: notes each that names a file, alone or as in `--file=x` and `@x`. */
  mention(args: readonly Argument[]): void {
    for (const { text, value = '' } of args) {
      const tail = value.replace(/^(?:[\w.-]*=@?|@|-[a-zA-Z](?=[/.~]))/, '');

      for (const name of new Set([value, tail.replace(/^~(?=\/)/, () => this.scope.home)])) {
        const path = name && !name.includes('\n') ? realPathFrom(this.cwd, name) : undefined;
        const couldBeMade = path && name.includes('/') && dirname(path) !== '/' && isPresent(dirname(path));

        if (path && (isPresent(path) || couldBeMade)) {
          this.files([{ text, value: name }], 'mention');
        }
      }
    }
  }

  moveTo(directory: Argument): void {
    this.files([directory], 'list');
    this.cwd = directory.value === undefined ? undefined : realPathFrom(this.cwd, directory.value);
  }

  setVariable(name: string, setting: Argument): void {
    setVariable(this.shell, this.scope, name, setting);
  }

  evaluateSum(text: string): void {
    this.shell.findings.noteSum(text);
  }

  /** Another command that this one runs. */
  run(words: Argument[]): ProgramPart | undefined {
    return this.within((scope) => this.shell.run(words, scope, this.input));
  }

  /** Shell source that this command runs. */
  script({ value, isGlobbed }: Argument): void {
    if (value === undefined || isGlobbed) {
      this.hide('runs text that is known only when it runs');
    } else {
      this.within((scope) => this.shell.script(value, scope));
    }
  }

  /** For what `action` runs at another time, or many times: its exit code is not this command's. */
  aside(action: () => void): void {
    const start = this.shell.findings.parts.length;

    action();
    this.shell.findings.mask(start);
  }

  /** The paths themselves, not what a symlink among them leads to. Those that are unknown or absent drop out. */
  presentPaths(files: readonly Argument[]): string[] {
    return files
      .map(({ value }) => value && diskPath(this.cwd, value))
      .flatMap((value) => (value && (this.cwd || isAbsolute(value)) ? resolve(this.cwd ?? '/', value) : []))
      .filter(isPresent);
  }

  destroy(destruction: PlannedDestruction): void {
    this.part.prefix = undefined;

    if (destruction.paths.length > 0) {
      this.shell.findings.destroys.push(destruction);
    }
  }

  private inner(): Scope {
    return { ...this.scope, cwd: this.cwd };
  }

  /** A `cd` inside lasts under `eval` but not under `env`, so afterwards the directory counts as unknown. */
  private within<Result>(action: (scope: Scope) => Result): Result {
    const scope = this.inner();
    const result = action(scope);

    if (scope.cwd !== this.cwd) {
      this.scope.cwd = undefined;
    }

    return result;
  }
}
