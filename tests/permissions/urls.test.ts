/** The policy alone: nothing here looks up a name or opens a connection. */
import { expect, test } from 'vitest';
import type { UrlEffect } from '../../src/permissions/effects.ts';
import { MisleadingNameError, resolveAsNamed } from '../../src/platform/networks.ts';
import { createMachine } from '../support/machine.ts';
import { createJudge } from './judge.ts';

const at = (url: string, more: Partial<UrlEffect> = {}): UrlEffect => ({ kind: 'url', url, ...more });
const trustingGuard = () => createJudge(createMachine(), { guard: true }, { safe: true });
const resolver = (addresses: string[]) => async () =>
  addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));

test.each([
  ...['10.0.0.1', '172.16.0.1', '192.168.1.1:3000', '169.254.169.254', '100.100.100.200', '224.0.0.1'],
  ...[
    '2852039166',
    '0xa9fea9fe',
    '0251.0376.0251.0376',
    '169.254.43518',
    '10.1',
    '１０.０.０.１',
    '%31%30.0.0.1',
  ],
  ...[
    '[fe80::1]',
    '[fd00:ec2::254]',
    '[fec0::1]',
    '[::]',
    '[::ffff:169.254.169.254]',
    '[::ffff:7f00:1]:3000',
  ],
  ...['[::10.0.0.1]', '[64:ff9b::a00:1]', '[2002:a00:1::]', '10.0.0.1.', '0.1.2.3'],
  ...['metadata.google.internal', 'DB.Internal.', 'printer.local', 'nas.home.arpa', 'metadata', 'wiki.'],
  ...['example.com@10.0.0.1', 'user:secret@example.com', 'example.com@localhost:3000'],
  ...['localhost:2375', '127.0.0.1:6379', 'localhost:22', '[::1]:9229'],
])('Guard is not even asked about http://%s', async (host) => {
  const judge = trustingGuard();

  expect(await judge(at(`http://${host}/`))).toMatchObject({ kind: 'ask', risk: 'high' });
  expect(judge.consulted).toEqual([]);
});

test.each([
  'https://example.com/docs',
  'https://internal.example.com/',
  'http://93.184.215.14/',
  'http://[2606:4700::1111]/',
  'http://localhost:5173/',
  'http://app.localhost/',
  'http://127.0.0.1:8080/',
  'http://[::1]:3000/',
  'http://0.0.0.0:8000/',
])('Guard may approve %s, on condition that DNS agrees', async (url) => {
  const judge = trustingGuard();
  const effect = at(url);

  expect(await judge(effect)).toMatchObject({ kind: 'allow', terms: { mayChangeFiles: false } });
  expect(judge.policy.restsOnName(effect)).toBe(true);
  expect(judge.notices).toEqual(['Guard approved: as scripted']);
});

test.each([
  ['https://example.com', ['169.254.169.254']],
  ['https://example.com', ['93.184.215.14', '10.0.0.1']],
  ['https://example.com', ['127.0.0.1']],
  ['https://example.com', ['::ffff:192.168.0.1']],
  ['https://example.com', ['fe80::1%eth0']],
  ['http://app.localhost:3000', ['10.0.0.1']],
])('%s is not connected to when it resolves to %j, and Guard has no say', async (url, addresses) => {
  const judge = trustingGuard();

  await expect(resolveAsNamed(new URL(url), resolver(addresses))).rejects.toThrow(MisleadingNameError);
  expect(await judge(at(url, { resolvesTo: addresses.at(-1) }))).toMatchObject({
    kind: 'ask',
    reason: expect.stringContaining(`resolves to ${addresses.at(-1)}`),
  });
  expect(judge.consulted).toEqual([]);
});

test('a public name may resolve to public addresses, translated ones too', async () => {
  const addresses = ['93.184.215.14', '2606:4700::1111', '64:ff9b::5db8:d70e'];

  expect(await resolveAsNamed(new URL('https://example.com'), resolver(addresses))).toHaveLength(3);
});

test('Guard does not let a public page redirect to a dev server', async () => {
  const judge = trustingGuard();
  const from = (redirectedFrom: string) => judge(at('http://localhost:3000/', { redirectedFrom }));

  expect(await from('https://example.com/')).toMatchObject({ kind: 'ask', risk: 'high' });
  expect(await from('http://localhost:5173/')).toMatchObject({ kind: 'allow' });
});

test('a deny rule comes before YOLO, and a rule or a grant covers its own host alone', async () => {
  const rules = {
    deny: ['tool:fetch_url:*.example.org'],
    allow: ['tool:fetch_url: https://Docs.Example.com/', 'tool:fetch_url:localhost:80'],
  };
  const judge = createJudge(createMachine(), { rules, mode: 'ask' });
  const kinds = async (...urls: string[]) =>
    (await Promise.all(urls.map((url) => judge(at(url))))).map(({ kind }) => kind).join(' ');

  await judge.policy.grant([{ kind: 'host', host: '10.0.0.1:8080' }], 'session');

  expect(await kinds('https://docs.example.com/a', 'http://localhost/', 'http://10.0.0.1:8080/')).toBe(
    'allow allow allow',
  );
  expect(
    await kinds(
      'https://docs.example.com.example.net',
      'http://localhost:81',
      'http://10.0.0.1',
      'http://example.net',
    ),
  ).toBe('ask ask ask ask');

  judge.permissionState.yolo = true;

  expect(await kinds('https://A.example.org.:8443/', 'http://10.0.0.1/')).toBe('deny allow');
});

test("a page's own requests are never asked about, and reach nothing private even with YOLO or a grant", async () => {
  const judge = createJudge(createMachine(), { yolo: true });
  const script = at('https://cdn.example.net/app.js', { loadedBy: 'https://example.com/' });
  const kind = async (url: string, loadedBy: string) => (await judge(at(url, { loadedBy }))).kind;

  await judge.policy.grant([{ kind: 'host', host: 'localhost:3000' }], 'session');

  expect((await judge(script)).kind).toBe('allow');
  expect(judge.policy.restsOnName(script)).toBe(true);
  expect(await kind('http://169.254.169.254/', 'https://example.com/')).toBe('deny');
  expect(await kind('http://localhost:3000/', 'https://example.com/')).toBe('deny');
  expect(await kind('http://localhost:8000/', 'http://localhost:3000/')).toBe('allow');
  expect(await kind('http://192.168.0.1/', 'http://localhost:3000/')).toBe('deny');
});

test('with --sandbox, only a person can allow a host that the sandbox does not', async () => {
  const judge = createJudge(createMachine(), { yolo: true }, { alwaysSandbox: true });

  Object.assign(judge.workspace, { sandbox: { allowedHosts: ['*.example.com', 'localhost:3000'] } });

  expect((await judge(at('https://docs.example.com/'))).kind).toBe('allow');
  expect((await judge(at('http://127.0.0.1:3000/'))).kind).toBe('allow');
  expect(await judge(at('https://example.net/'))).toMatchObject({ kind: 'ask', personOnly: true });
  expect((await judge(at('https://example.net/', { loadedBy: 'https://docs.example.com/' }))).kind).toBe(
    'deny',
  );
});
