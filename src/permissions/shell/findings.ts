/** Collects what the walk of one command line finds. */
import type { Part, PlannedDestruction } from './parts.ts';

const MAX_PARTS = 10_000;

/** The shell fills these with text by itself. */
const TEXT_VARIABLES = ['_', 'REPLY', 'MAPFILE', 'OPTARG', 'BASH_REMATCH', 'BASH_COMMAND', 'PWD', 'OLDPWD'];

export class Findings {
  readonly parts: Part[] = [];
  readonly destroys: PlannedDestruction[] = [];
  readonly variablesSet = new Set<string>();
  readonly variablesRead = new Set<string>();

  private readonly textVariables = new Set(TEXT_VARIABLES);
  private readonly sums: string[] = [];

  add(part: Part): void {
    if (this.parts.length >= MAX_PARTS) {
      throw new RangeError(`it has more than ${MAX_PARTS} parts`);
    }

    this.parts.push(part);
  }

  noteVariable(name: string, isNumber: boolean): void {
    this.variablesSet.add(name);

    if (!isNumber) {
      this.textVariables.add(name);
    }
  }

  /** Source text that bash evaluates as arithmetic. */
  noteSum(text: string): void {
    this.sums.push(text);
  }

  /** Marks the programs in a range of `parts` as ones whose exit code may be lost. */
  mask(start: number, end?: number): void {
    for (const part of this.parts.slice(start, end)) {
      if (part.kind === 'program') {
        part.isMasked = true;
      }
    }
  }

  /**
   * Arithmetic evaluates the text in a variable, and `a[$(command)]` in that text runs the command. A loop
   * may set the variable after the sum, so this waits for the end of the walk.
   */
  judgeSums(): void {
    for (const text of this.sums) {
      const names = text.replace(/\$\{#\w+(\[[@*]\])?\}/g, '').match(/[A-Za-z_]\w*/g) ?? [];

      if (
        /`|\$\((?!\()|\$\{?[\d@*!'\s|]|\\/.test(text) ||
        names.some((name) => this.textVariables.has(name))
      ) {
        this.parts.push({ kind: 'hidden', text, why: 'does arithmetic on text, which can run commands' });
      }

      for (const [, name = ''] of text.matchAll(/\b([A-Z_][A-Z\d_]*)\s*=(?!=)/g)) {
        this.parts.push({ kind: 'caveat', text, why: `sets ${name}` });
      }
    }
  }
}
