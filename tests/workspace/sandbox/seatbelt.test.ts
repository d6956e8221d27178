import { expect, onTestFinished, test } from 'vitest';
import { openSeatbelt } from '../../../src/workspace/sandbox/seatbelt.ts';

test('the macOS profile puts inner rules after outer ones, and quotes their paths', async () => {
  const backend = await openSeatbelt({ root: '/w', env: {}, admittedPorts: [], onProxyConnection() {} });
  const rules = new Map([
    ['/w/a"b/.env', 'secret'],
    ['/w', 'write'],
  ]);

  onTestFinished(() => backend.close());

  const [, , profile] = backend.wrap({ rules, reserved: ['/w/.banana'] }, '/w', new Map()).launcher;

  expect(profile.split('\n').slice(-5)).toEqual([
    '(allow file-read* file-write* (subpath "/w"))',
    '(deny file-read* file-write* (subpath "/w/a\\"b/.env"))',
    '(allow file-read-metadata (subpath "/w/a\\"b/.env"))',
    '(deny file-write* (subpath "/w/.banana"))',
    '(deny file-write-unlink (literal "/w/a\\"b"))',
  ]);
});
