import { expect, test } from 'vitest';
import { type Handler, html, redirect, serve, startSite } from '../../support/site.ts';
import { callInChat } from './calls.ts';

const BOTH = ['duck_duck_go', 'duck_duck_go_scrape'];
const KEY = 'sk-test-0123456789abcdefghij';
const CHALLENGE = '<form id="challenge-form" action="//duckduckgo.com/anomaly.js?sv=lite"></form>';

async function search(name: string, handler: Handler, { query = 'c++ & go', betaTools = BOTH } = {}) {
  const site = await startSite({ '/': handler });
  const env = {
    BANANA_DUCKDUCKGO_API_URL: site.url,
    BANANA_DUCKDUCKGO_LITE_URL: site.url,
    OPENAI_API_KEY: KEY,
  };
  const { results, questions } = await callInChat([{ name, args: { query } }], { betaTools }, { env });

  return { result: results[0], questions, requests: site.requests };
}

test('an instant answer has its fields and five topics, those in groups too', async () => {
  const topics = [1, 2, 3, 4, 5, 6].map((number) => ({
    Text: `T${number}`,
    FirstURL: `https://t.example/${number}`,
  }));
  const answer = {
    AbstractText: 'A language.',
    Answer: {},
    meta: {},
    RelatedTopics: [topics[0], { Topics: topics.slice(1) }],
  };
  const { result, requests, questions } = await search(
    'duck_duck_go',
    serve('application/x-javascript', JSON.stringify(answer), {}, 202),
  );

  expect(JSON.parse(result)).toEqual({
    ...{ Abstract: '', AbstractText: 'A language.', AbstractSource: '', AbstractURL: '', Answer: '' },
    ...{ Definition: '', DefinitionSource: '', DefinitionURL: '', RelatedTopics: topics.slice(0, 5) },
  });
  expect([requests, questions]).toEqual([['/?q=c%2B%2B+%26+go&format=json'], []]);
});

test('ten results come with their real links and their own snippets', async () => {
  const link = (href: string, title: string) =>
    `<tr><td><a class='result-link' href="${href}">${title}</a></td></tr>`;
  const rows = Array.from(
    { length: 12 },
    (_, index) =>
      link(
        `//duckduckgo.com/l/?uddg=https%3A%2F%2Fr.example%2F${index}%3Fa%3D%2520&amp;rut=1`,
        `R &amp; ${index}`,
      ) + (index === 0 ? '' : `<tr><td class='result-snippet'> On <b>anomaly.js</b>\n ${index}</td></tr>`),
  );
  const page = `<table>${link('https://duckduckgo.com/y.js?ad=1', 'Advert')}${rows.join('')}</table>`;
  const results = JSON.parse((await search('duck_duck_go_scrape', html(page))).result);

  expect(results).toHaveLength(10);
  expect(results.slice(0, 2)).toEqual([
    { title: 'R & 0', link: 'https://r.example/0?a=%20', snippet: '' },
    { title: 'R & 1', link: 'https://r.example/1?a=%20', snippet: 'On anomaly.js 1' },
  ]);
});

test.each(BOTH)('%s reports a bot check or a rate limit as blocked', async (name) => {
  for (const handler of [html(CHALLENGE), html('', 202), html('', 403), html('', 429)]) {
    expect((await search(name, handler)).result).toMatch(/^Blocked: /);
  }
});

test('only a page that says so counts as no results', async () => {
  expect((await search('duck_duck_go_scrape', html('<td>No results.</td>'))).result).toMatch(/^No results/);
  expect((await search('duck_duck_go_scrape', html('<p>New look</p>'))).result).toContain('not in the form');
});

test('a redirect to another site is named and not followed', async () => {
  const other = await startSite({});

  expect((await search('duck_duck_go', redirect(other.url))).result).toContain(`on to ${other.url}/`);
  expect(other.requests).toEqual([]);
});

test('nothing is sent while the beta is off, or with a key in the query', async () => {
  const off = await search('duck_duck_go_scrape', html(''), { betaTools: ['duck_duck_go'] });
  const leaking = await search('duck_duck_go', html(''), { query: `what is ${KEY}` });

  expect(off).toMatchObject({ result: expect.stringContaining('no tool named'), requests: [] });
  expect(leaking).toMatchObject({ result: expect.stringContaining('API keys'), requests: [] });
});
