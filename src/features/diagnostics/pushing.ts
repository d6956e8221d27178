/** What a server has pushed. The protocol has no word for "that is all", so this judges when it is. */
import type { Diagnostic } from 'vscode-languageserver-protocol';

/** A pause this long ends a burst. */
const QUIET_MS = 300;
/** Some servers say nothing when a file's errors stay the same. */
const SILENCE_MS = 10_000;
/** For a file's first report, and for a server that never stops being busy. */
const PATIENCE_MS = 30_000;

export class PushedDiagnostics {
  readonly byPath = new Map<string, Diagnostic[]>();

  /** By path, the version that a report is owed for. */
  private readonly owed = new Map<string, number>();
  private readonly tasks = new Set<unknown>();
  private lastChangeAt = 0;

  expect(path: string, version: number): void {
    this.owed.set(path, version);
  }

  forget(path: string): void {
    this.owed.delete(path);
    this.byPath.delete(path);
  }

  receive(path: string, diagnostics: Diagnostic[], version: number | undefined): void {
    const owed = this.owed.get(path);

    if (owed !== undefined && (version ?? owed) < owed) {
      return;
    }

    if (owed !== undefined || JSON.stringify(diagnostics) !== JSON.stringify(this.byPath.get(path) ?? [])) {
      this.lastChangeAt = performance.now();
    }

    this.owed.delete(path);
    this.byPath.set(path, diagnostics);
  }

  noteProgress(token: unknown, kind: string | undefined): void {
    if (kind === 'begin') {
      this.tasks.add(token);
    } else if (kind === 'end' && this.tasks.delete(token)) {
      this.lastChangeAt = performance.now();
    }
  }

  /** `since` is when the wait began. */
  isIdle(since: number): boolean {
    if (performance.now() - since > PATIENCE_MS) {
      this.tasks.clear();
    }

    return this.tasks.size === 0;
  }

  hasSettled(since: number): boolean {
    const now = performance.now();

    for (const path of this.owed.keys()) {
      if (now - since > (this.byPath.has(path) ? SILENCE_MS : PATIENCE_MS)) {
        this.owed.delete(path);
      }
    }

    const isQuiet = now - this.lastChangeAt > QUIET_MS || now - since > PATIENCE_MS;

    return this.owed.size === 0 && this.isIdle(since) && isQuiet;
  }
}
