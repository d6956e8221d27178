/**
 * A language server for a made-up language. `BAD word` is an error and `MEH` a warning; `use name` is an error
 * unless some file has `def name`. Like real servers, it rereads the disk only when it is told of a change.
 */
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { createMessageConnection } from 'vscode-jsonrpc/node';

const { log, style, gate, dead, chatty } = JSON.parse(process.argv[2]);
const connection = createMessageConnection(process.stdin, process.stdout);
const open = new Map();
const disk = new Map();

function load(uri) {
  disk.set(uri, existsSync(fileURLToPath(uri)) ? readFileSync(fileURLToPath(uri), 'utf8') : '');
}

const textOf = (uri) => open.get(uri)?.text ?? disk.get(uri);
const uris = () => [...new Set([...disk.keys(), ...open.keys()])];

function diagnose(uri) {
  const defined = uris().flatMap((each) => textOf(each).match(/(?<=def )\w+/g) ?? []);

  if (textOf(uri).includes('CRASH')) {
    console.error('Error: out of cheese');
    process.exit(3);
  }

  return textOf(uri)
    .split('\n')
    .flatMap((source, line) =>
      [...source.matchAll(/BAD \S+|MEH|use (\w+)/g)]
        .filter(([, name]) => !defined.includes(name))
        .map(({ 0: words, 1: name, index: character }) => ({
          range: { start: { line, character }, end: { line, character } },
          severity: words === 'MEH' ? 2 : 1,
          message: name ? `${name} is not defined` : words,
        })),
    );
}

async function passGate() {
  while (gate && !existsSync(gate)) {
    await sleep(20);
  }
}

async function publish() {
  await passGate();

  for (const uri of style === 'push' ? uris() : []) {
    const version = open.get(uri)?.version;

    if (chatty && version) {
      const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };

      connection.sendNotification('textDocument/publishDiagnostics', {
        uri,
        version: -1,
        diagnostics: [{ range, message: 'from an old version' }],
      });
    }

    connection.sendNotification('textDocument/publishDiagnostics', {
      uri,
      version,
      diagnostics: diagnose(uri),
    });
  }
}

function show({ textDocument: { uri, version, text }, contentChanges }) {
  open.set(uri, { version, text: text ?? contentChanges[0].text });

  return publish();
}

connection.onRequest('initialize', async () => {
  if (chatty) {
    process.stderr.write('noise\n'.repeat(200_000));
    await connection.sendRequest('workspace/configuration', { items: [{ section: 'no.such' }] });
    await connection.sendRequest('window/showMessageRequest', { type: 3, message: 'Rate us?' });
    setInterval(() => connection.sendNotification('window/logMessage', { type: 4, message: 'hello' }), 20);
  }

  return { capabilities: { textDocumentSync: 1, diagnosticProvider: style === 'pull' ? {} : undefined } };
});
connection.onRequest('textDocument/diagnostic', async ({ textDocument }) => {
  await passGate();

  return { kind: 'full', items: diagnose(textDocument.uri) };
});
connection.onNotification('textDocument/didOpen', show);
connection.onNotification('textDocument/didChange', show);
connection.onNotification('textDocument/didClose', ({ textDocument }) => open.delete(textDocument.uri));
connection.onNotification('workspace/didChangeWatchedFiles', ({ changes }) => {
  for (const { uri } of changes) {
    load(uri);
  }
});

for (const name of readdirSync('.').filter((each) => each.endsWith('.toy'))) {
  load(pathToFileURL(name).href);
}

appendFileSync(log, `${JSON.stringify({ pid: process.pid, env: process.env })}\n`);
// It never leaves by itself, so a test sees whether it was ended.
setInterval(() => {}, 1000);

if (!dead) {
  connection.listen();
}
