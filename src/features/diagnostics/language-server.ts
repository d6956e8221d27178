/** One running server: the texts that it is shown, and the errors that it finds in them. */

import { basename } from 'node:path';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import {
  createMessageConnection,
  type MessageConnection,
  StreamMessageReader,
  StreamMessageWriter,
} from 'vscode-jsonrpc/node';
import type * as lsp from 'vscode-languageserver-protocol';
import { isRecord } from '../../platform/records.ts';
import type { Companion } from '../../workspace/processes/companion.ts';
import type { Installation } from './discovery.ts';
import { readSource, type WatchedFileEvent } from './disk.ts';
import { languageIdOf } from './languages.ts';
import type { FileState, Problem } from './problems.ts';
import { askTsserver, PushedDiagnostics, pullDiagnostics, TSSERVER_COMMAND } from './receiving.ts';

const POLL_MS = 20;
const ERROR_SEVERITY = 1;
const CAPABILITIES: lsp.ClientCapabilities = {
  window: { workDoneProgress: true },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    didChangeWatchedFiles: { dynamicRegistration: true },
  },
  textDocument: {
    publishDiagnostics: { versionSupport: true },
    diagnostic: { dynamicRegistration: true, relatedDocumentSupport: true },
  },
};

/** By path. An open file that is absent has not been reported on; any other that is absent has no errors. */
export type DiagnosticsSnapshot = Map<string, FileState>;

function uriOf(path: string): string {
  return pathToFileURL(path).href;
}

function problemsOf(path: string, diagnostics: lsp.Diagnostic[]): Problem[] {
  return diagnostics
    .filter(({ severity }) => (severity ?? ERROR_SEVERITY) === ERROR_SEVERITY)
    .map(({ range: { start }, code, message }) => ({
      path,
      line: start.line + 1,
      column: start.character + 1,
      code: String(code ?? ''),
      message: typeof message === 'string' ? message : message.value,
    }));
}

export class LanguageServer {
  /** The text of each open file, by path, the least recently wanted first. */
  readonly documents = new Map<string, string>();

  private readonly connection: MessageConnection;
  private readonly publications = new PushedDiagnostics();
  private pull: typeof pullDiagnostics | undefined;
  private version = 0;
  /** Holds until the server is told of a change. */
  private known: DiagnosticsSnapshot | undefined;

  constructor(
    companion: Companion,
    private readonly installation: Installation,
    private readonly root: string,
    private readonly signal: AbortSignal,
  ) {
    const reader = new StreamMessageReader(companion.stdout);
    // The library turns a failed write into an unhandled rejection, so it writes to a stream that cannot fail.
    const input = new PassThrough();
    const connection = createMessageConnection(reader, new StreamMessageWriter(input));

    // Its timer for half a message would outlive the server, and keep us from exiting.
    reader.partialMessageTimeout = 0;
    input.pipe(companion.stdin);
    connection.onRequest((method, parameters) => this.answer(method, parameters));
    connection.onUnhandledProgress(({ token, value }) => this.publications.noteProgress(token, value?.kind));
    connection.onNotification(
      'textDocument/publishDiagnostics',
      ({ uri, diagnostics, version }: lsp.PublishDiagnosticsParams) => {
        if (!this.pull && uri.startsWith('file:')) {
          this.publications.receive(fileURLToPath(uri), diagnostics, version);
        }
      },
    );
    connection.listen();
    signal.addEventListener('abort', () => connection.dispose());
    this.connection = connection;
  }

  async initialize(): Promise<void> {
    const { initializationOptions, settings = {} } = this.installation.program;
    const { capabilities } = await this.connection.sendRequest<lsp.InitializeResult>('initialize', {
      processId: null,
      clientInfo: { name: 'banana' },
      rootUri: uriOf(this.root),
      workspaceFolders: this.folders,
      capabilities: CAPABILITIES,
      initializationOptions,
    });

    if (capabilities.diagnosticProvider) {
      this.pull = pullDiagnostics;
    } else if (capabilities.executeCommandProvider?.commands.includes(TSSERVER_COMMAND)) {
      this.pull = askTsserver;
    }

    this.notify('initialized', {});
    this.notify('workspace/didChangeConfiguration', { settings });
  }

  /** From now on the server takes `text` for the file, whatever the disk holds. */
  show(path: string, text: string): void {
    const shown = this.documents.get(path);

    this.documents.delete(path);
    this.documents.set(path, text);

    if (shown === undefined) {
      const languageId = languageIdOf(this.installation.language, path);

      this.notify('textDocument/didOpen', { textDocument: { ...this.nextVersion(path), languageId, text } });
    } else if (shown !== text) {
      this.sendText(path, text);
    }
  }

  hide(path: string): void {
    this.documents.delete(path);
    this.publications.forget(path);
    this.notify('textDocument/didClose', { textDocument: { uri: uriOf(path) } });
  }

  tellChanges(changes: WatchedFileEvent[]): void {
    if (changes.length === 0) {
      return;
    }

    this.notify('workspace/didChangeWatchedFiles', {
      changes: changes.map(({ path, type }) => ({ uri: uriOf(path), type })),
    });

    // A new version makes a server that pushes owe a report, so that there is something to wait for.
    if (!this.pull && changes.some(({ path }) => !this.documents.has(path))) {
      this.documents.forEach((text, path) => void this.sendText(path, text));
    }
  }

  async snapshot(): Promise<DiagnosticsSnapshot> {
    const since = performance.now();

    while (!(this.pull ? this.publications.isIdle(since) : this.publications.hasSettled(since))) {
      await sleep(POLL_MS, undefined, { signal: this.signal });
    }

    if (!this.pull) {
      return this.snapshotOf(this.publications.byPath);
    }

    if (!this.known) {
      const reports = new Map<string, lsp.Diagnostic[]>();

      for (const path of this.documents.keys()) {
        for (const [uri, diagnostics] of await this.pull(this.connection, uriOf(path))) {
          reports.set(fileURLToPath(uri), diagnostics);
        }
      }

      this.known = this.snapshotOf(reports);
    }

    return this.known;
  }

  private snapshotOf(reports: Map<string, lsp.Diagnostic[]>): DiagnosticsSnapshot {
    return new Map(
      [...reports].map(([path, diagnostics]) => {
        const problems = problemsOf(path, diagnostics);
        const text = this.documents.get(path) ?? (problems.length > 0 ? readSource(path) : undefined) ?? '';

        return [path, { text, problems }];
      }),
    );
  }

  private get folders(): lsp.WorkspaceFolder[] {
    return [{ uri: uriOf(this.root), name: basename(this.root) }];
  }

  private nextVersion(path: string): lsp.VersionedTextDocumentIdentifier {
    this.publications.expect(path, ++this.version);

    return { uri: uriOf(path), version: this.version };
  }

  private sendText(path: string, text: string): void {
    this.notify('textDocument/didChange', {
      textDocument: this.nextVersion(path),
      contentChanges: [{ text }],
    });
  }

  private notify(method: string, parameters: object): void {
    this.known = undefined;
    void this.connection.sendNotification(method, parameters);
  }

  private answer(method: string, parameters: unknown): unknown {
    switch (method) {
      case 'workspace/configuration':
        return (parameters as lsp.ConfigurationParams).items.map(({ section }) => this.setting(section));
      case 'workspace/workspaceFolders':
        return this.folders;
      case 'workspace/applyEdit':
        return { applied: false };
      case 'client/registerCapability': {
        const { registrations } = parameters as lsp.RegistrationParams;

        if (registrations.some((registration) => registration.method === 'textDocument/diagnostic')) {
          this.pull = pullDiagnostics;
        }

        return null;
      }
      default:
        return null;
    }
  }

  private setting(section: string | undefined): unknown {
    return (section ? section.split('.') : []).reduce<unknown>(
      (value, key) => (isRecord(value) ? (value[key] ?? null) : null),
      this.installation.program.settings ?? {},
    );
  }
}
