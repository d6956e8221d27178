/** TLS in front of a loopback server, with a certificate made for the one test. */
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { onTestFinished } from 'vitest';
import { temporaryDirectory } from '../support/machine.ts';

const OPENSSL = 'openssl';

export const HAS_OPENSSL = spawnSync(OPENSSL, ['version']).status === 0;

export async function privateTlsFront(hostname: string, port: string) {
  const cwd = temporaryDirectory();
  const command = `req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out authority.pem -subj /CN=${hostname}`;

  execFileSync(OPENSSL, [...command.split(' '), '-addext', `subjectAltName=DNS:${hostname}`], {
    cwd,
    stdio: 'pipe',
  });

  const authorityFile = join(cwd, 'authority.pem');
  const identity = { key: readFileSync(join(cwd, 'key.pem')), cert: readFileSync(authorityFile) };
  const server = createServer(identity, (socket) => {
    const onward = connect(Number(port), '127.0.0.1').on('error', () => {});

    socket
      .on('error', () => {})
      .pipe(onward)
      .pipe(socket);
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  return { port: server.address().port, authorityFile };
}
