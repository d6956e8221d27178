/** What is settled before a browser starts. The rest is in `tests/live/browser.test.ts`. */
import { expect, test } from 'vitest';
import { callInChat } from './web/calls.ts';

const KEY = 'key-0f3a9c1d7b2e4f6a8c5d';

const browser = (args: object) => ({ name: 'browser', args });

test('a call that cannot work is refused with its cause', async () => {
  const cases = [
    [{ action: 'click' }, 'click needs `target`'],
    [{ action: 'click', target: 3 }, 'No page is open'],
    [{ action: 'type', target: 'e1', text: '' }, 'No page is open'],
    [{ action: 'wait', text: '' }, 'wait needs `text`'],
    [{ action: 'resize', width: 9000 }, 'from 200 to 2000'],
    [{ action: 'open', url: 'chrome://settings' }, 'starts with http://'],
    [{ action: 'open', url: `http://127.0.0.1:1/?${KEY}` }, 'API keys or secrets'],
    [{ action: 'open', url: 'none.html' }, 'There is no file none.html'],
  ];
  const { results } = await callInChat(
    cases.map(([args]) => browser(args)),
    {},
    { env: { OPENAI_API_KEY: KEY } },
  );

  expect(results).toEqual(cases.map(([, cause]) => expect.stringContaining(cause)));
});

test('a protected file needs a person, however it is spelled', async () => {
  const { questions } = await callInChat(
    ['.env', 'http://workspace.localhost/.env'].map((url) => browser({ action: 'open', url })),
    {},
    { answer: () => ({ decision: 'deny', automatic: true }) },
  );

  expect(questions).toMatchObject(Array(2).fill({ personOnly: true, display: { subject: 'open .env' } }));
});

test('a rule that denies fetch_url closes URLs to the browser too', async () => {
  const { results } = await callInChat([browser({ action: 'open', url: 'http://127.0.0.1:1/' })], {
    permissions: { deny: ['tool:fetch_url'] },
  });

  expect(results).toEqual([expect.stringContaining('denies "tool:fetch_url"')]);
});

test('ask mode uses no page', async () => {
  const { results } = await callInChat([browser({ action: 'click', target: 'e1' })], {}, { mode: 'ask' });

  expect(results).toEqual([expect.stringContaining('in ask mode a page can be opened and read')]);
});
