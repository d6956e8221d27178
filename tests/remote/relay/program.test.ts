import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { claimCode } from '../../../src/remote/pairing.ts';
import { PhoneLink } from '../../../src/remote/phone/link.ts';
import { openSocket } from '../../../src/remote/socket.ts';
import { DONE, pairedMachine, textsOn } from '../../features/phone/setup.ts';
import { HAS_OPENSSL } from '../../providers/private-tls.ts';
import { serverFlags, shell } from '../../support/calls.ts';
import { createMachine, temporaryDirectory } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { savePairingOn, startRelay } from '../../support/relay.ts';

const OPENSSL = 'openssl';

test('the app is served under a policy with nothing inline, and nothing outside its folder is', async () => {
  const { url } = await startRelay();
  const page = await fetch(url);
  const policy = page.headers.get('content-security-policy');

  expect(await page.text()).toContain('<html');
  expect(policy).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self';.*frame-ancestors 'none'/);
  expect(policy).not.toContain('unsafe');
  expect((await fetch(`${url}..%2fbanana.js`)).status).toBe(404);
});

test('a request that a proxy took over plain HTTP is refused, as a page and as a socket', async () => {
  const { url } = await startRelay(['--behind-proxy']);
  const headers = { 'x-forwarded-proto': 'http' };
  const socket = openSocket(url, { extraHeaders: headers, reconnection: false });

  expect(
    await new Promise((end) => socket.on('connect', () => end('in')).on('connect_error', () => end('out'))),
  ).toBe('out');
  expect((await fetch(url, { headers })).status).toBe(403);
  expect((await fetch(`${url}v1/push-key`, { headers: { 'x-forwarded-proto': 'https' } })).status).toBe(200);
});

test('bad flags are refused with their cause', async () => {
  const machine = createMachine({ 'junk.pem': 'junk' });
  const { port } = new URL((await startRelay()).url);
  const cases = {
    '--host 0.0.0.0': 'loopback only',
    '--port 70000': '--port takes a number',
    [`--port ${port}`]: 'in use',
    '--cert junk.pem': 'go together',
    '--cert junk.pem --key junk.pem': 'Cannot use the certificate',
    '--redis nonsense': '--redis takes a URL',
    '--store junk.pem': 'Cannot keep pairings',
  };

  for (const [flags, cause] of Object.entries(cases)) {
    expect(await machine.run(['relay', ...flags.split(' ')])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
  }
});

test.skipIf(!HAS_OPENSSL)(
  'with a certificate, a machine that trusts it is served, and one that does not sends nothing',
  async () => {
    const cwd = temporaryDirectory();
    const [cert, key, store] = ['cert.pem', 'key.pem', 'store'].map((name) => join(cwd, name));
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=relay -addext subjectAltName=IP:127.0.0.1';

    execFileSync(OPENSSL, [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });

    const plain = await startRelay(['--store', store]);
    const { machine, onMachine, pairing, storage, phone } = await pairedMachine(plain.url);

    phone.close();
    await plain.stop();

    const { url } = await startRelay(['--store', store, '--cert', cert, '--key', key]);
    const trusting = await PhoneLink.open(
      storage,
      { ...pairing, relayUrl: url },
      { ca: readFileSync(cert, 'utf8') },
    );
    const waits = { calls: [shell('until [ -e go ]; do sleep 0.05; done')] };
    const server = await modelServer([{ text: 'Distrusted.' }, waits, DONE]);
    const flags = ['-p', 'go', '--yolo', ...serverFlags(server)];

    onTestFinished(() => trusting.close());
    expect(url).toMatch(/^https:/);
    savePairingOn(machine, { ...onMachine, relayUrl: url });
    await machine.run(flags);

    const run = machine.run(flags, { env: { NODE_EXTRA_CA_CERTS: cert } });

    await expect.poll(() => trusting.view.chats[0]?.state.calls).toHaveLength(1);
    machine.write({ go: '' });
    await run;
    await expect.poll(() => textsOn(trusting)).toEqual(['', DONE.text]);
    await expect(claimCode(url, 'ABCDEF', { name: 'Machine', confirm: async () => true })).rejects.toThrow(
      /self.signed/,
    );
  },
);
