/** The two ways to ask a server for a file's diagnostics. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type MessageConnection, ResponseError } from 'vscode-jsonrpc/node';
import type { Diagnostic, FullDocumentDiagnosticReport } from 'vscode-languageserver-protocol';

export const TSSERVER_COMMAND = 'typescript.tsserverRequest';

/** Cancelled, content modified, and cancelled by the server: each means to ask again. */
const RETRY_CODES = [-32800, -32801, -32802];
const RETRY_MS = 200;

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
