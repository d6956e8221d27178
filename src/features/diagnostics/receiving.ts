/** The ways to get a file's diagnostics from a server: asking for them, or waiting for what it pushes. */

import { setTimeout as sleep } from 'node:timers/promises';
import { type MessageConnection, ResponseError } from 'vscode-jsonrpc/node';
import type { Diagnostic, FullDocumentDiagnosticReport } from 'vscode-languageserver-protocol';

export const TSSERVER_COMMAND = 'typescript.tsserverRequest';

/** Cancelled, content modified, and cancelled by the server: each means to ask again. */
const RETRY_CODES = [-32800, -32801, -32802];
const RETRY_MS = 200;

/** A pause this long ends a burst. */
const QUIET_MS = 300;
/** Some servers say nothing when a file's errors stay the same. */
const SILENCE_MS = 10_000;
/** For a file's first report, and for a server that never stops being busy. */
const PATIENCE_MS = 30_000;

/** By URI. */
export type Reports = [string, Diagnostic[]][];

interface PulledReport extends Partial<FullDocumentDiagnosticReport> {
  relatedDocuments?: Record<string, Partial<FullDocumentDiagnosticReport>>;
}

interface TsserverDiagnostic {
  start: { line: number; offset: number };
  text: string;
  code: number;
  category: string;
}

export async function pullDiagnostics(connection: MessageConnection, uri: string): Promise<Reports> {
  for (;;) {
    try {
      const report = await connection.sendRequest<PulledReport | null>('textDocument/diagnostic', {
        textDocument: { uri },
      });

      return Object.entries({ ...report?.relatedDocuments, [uri]: report }).map(([each, found]) => [
        each,
        found?.items ?? [],
      ]);
    } catch (error) {
      if (!(error instanceof ResponseError && RETRY_CODES.includes(error.code))) {
        throw error;
      }

      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }
}

/** typescript-language-server pushes in parts, with no version and no sign of the last, so its compiler is asked. */
export async function askTsserver(connection: MessageConnection, uri: string): Promise<Reports> {
  const answers = await Promise.all(
    ['syntacticDiagnosticsSync', 'semanticDiagnosticsSync'].map((request) =>
      connection.sendRequest<{ body?: TsserverDiagnostic[] }>('workspace/executeCommand', {
        command: TSSERVER_COMMAND,
        arguments: [request, { file: uri }],
      }),
    ),
  );
  const diagnostics = answers
    .flatMap(({ body = [] }) => body)
    .filter(({ category }) => category === 'error')
    .map(({ start: { line, offset }, text, code }) => {
      const start = { line: line - 1, character: offset - 1 };

      return { range: { start, end: start }, message: text, code };
    });

  return [[uri, diagnostics]];
}

/** The protocol has no word for "that is all", so this judges when a server has pushed all that it will. */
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
