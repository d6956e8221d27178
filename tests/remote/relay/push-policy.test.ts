/** The rule alone: nothing here looks up a name or opens a connection. */
import { expect, test } from 'vitest';
import { addressesOf, allowsEndpoint } from '../../../src/remote/relay/push.ts';

const resolvesTo =
  (...addresses: string[]) =>
  async () =>
    addresses.map((address) => ({ address, family: 4 }));

test('only public HTTPS endpoints are allowed', () => {
  const refused = [
    'http://push.example.com/a',
    'https://push.example.com:8443/a',
    'https://user:word@push.example.com/a',
    'https://localhost/a',
    'https://127.0.0.1/a',
    'https://2130706433/a',
    'https://[::1]/a',
    'https://[::ffff:10.0.0.1]/a',
    'https://10.0.0.1/a',
    'https://169.254.1.1/a',
    'https://printer.local/a',
    'https://redis/a',
    'file:///a',
    'nonsense',
  ];

  expect(refused.filter((endpoint) => allowsEndpoint(endpoint, []))).toEqual([]);
  expect(allowsEndpoint('https://push.example.com/a', [])).toBe(true);
});

test("the operator's exception covers one origin exactly", () => {
  expect(allowsEndpoint('http://127.0.0.1:9000/a', ['http://127.0.0.1:9000'])).toBe(true);
  expect(allowsEndpoint('http://127.0.0.1:9001/a', ['http://127.0.0.1:9000'])).toBe(false);
});

test('a public name is refused when any of its addresses is private', async () => {
  const endpoint = 'https://push.example.com/a';

  expect(await addressesOf(endpoint, [], resolvesTo('93.184.216.34'))).toHaveLength(1);
  await expect(addressesOf(endpoint, [], resolvesTo('93.184.216.34', '10.0.0.1'))).rejects.toThrow(
    '10.0.0.1',
  );
});
