/** DuckDuckGo's instant answers, and the results on its Lite page. */

import * as z from 'zod/mini';
import { productVariable } from '../../platform/environment.ts';
import { tryJson } from '../../platform/fallback.ts';
import {
  type HttpContext,
  isHttp,
  isSuccess,
  readBody,
  redirectOf,
  requestPage,
  statusOf,
  withTimeLimit,
} from '../../platform/http.ts';
import { lineOf, parsePage, selectAll } from './dom.ts';

const ANSWERS = { variable: 'DUCKDUCKGO_API_URL', url: 'https://api.duckduckgo.com/' };
const LITE = { variable: 'DUCKDUCKGO_LITE_URL', url: 'https://duckduckgo.com/lite/' };

const MAX_SECONDS = 20;
const MAX_MEGABYTES = 1;
const MAX_REDIRECTS = 3;
const MAX_TOPICS = 5;
const MAX_RESULTS = 10;

const RATE_LIMIT_STATUSES = [403, 429];
const BOT_CHECK_STATUS = 202;
const BOT_CHECK = 'form#challenge-form, form[action*="anomaly.js"], [class*="anomaly-modal"]';
const NEXT_STEP =
  'This says nothing of what a search would find. Do not retry now; fetch a known URL instead.';
const BLOCKED = `Blocked: DuckDuckGo answered with a bot check. ${NEXT_STEP}`;

/** A field that does not apply may be absent, or an object that stands for a widget. */
const field = z.catch(z.string(), '');
const topicSchema = z.object({ Text: field, FirstURL: field });
const answerSchema = z.object({
  Abstract: field,
  AbstractText: field,
  AbstractSource: field,
  AbstractURL: field,
  Answer: field,
  Definition: field,
  DefinitionSource: field,
  DefinitionURL: field,
  RelatedTopics: z.optional(z.array(z.extend(topicSchema, { Topics: z.optional(z.array(topicSchema)) }))),
});

interface SearchReply {
  text: string;
  status: number;
}

async function follow(first: URL, context: HttpContext): Promise<SearchReply> {
  const site = `.${first.hostname.replace(/^api\./, '')}`;
  let url = first;

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
    const response = await requestPage({ url }, context);
    const text = (await readBody(response, url, MAX_MEGABYTES)).toString();
    const status = response.statusCode ?? 0;
    const next = redirectOf(response, url);

    if (RATE_LIMIT_STATUSES.includes(status)) {
      throw new Error(`Blocked: DuckDuckGo has rate-limited this machine (${status}). ${NEXT_STEP}`);
    }

    if (isSuccess(response)) {
      return { text, status };
    }

    if (!next) {
      throw new Error(`DuckDuckGo answered ${statusOf(response)}. ${NEXT_STEP}`);
    }

    // A query such as "!w banana" leads to another site, which nobody has approved.
    if (!`.${next.hostname}`.endsWith(site) || next.port !== first.port) {
      throw new Error(`DuckDuckGo sends this query on to ${next.href}. Read that with fetch_url.`);
    }

    url = next;
  }

  throw new Error(`DuckDuckGo redirects more than ${MAX_REDIRECTS} times. ${NEXT_STEP}`);
}

function search(
  endpoint: typeof LITE,
  query: Record<string, string>,
  context: HttpContext,
): Promise<SearchReply> {
  const { env } = context;
  const url = URL.parse(productVariable(env, endpoint.variable) ?? endpoint.url);

  if (!isHttp(url)) {
    throw new Error(`BANANA_${endpoint.variable} is not an HTTP(S) URL. The user must mend or unset it.`);
  }

  url.search = new URLSearchParams(query).toString();

  return withTimeLimit('The search', MAX_SECONDS, context.signal, (signal) => follow(url, { env, signal }));
}

function isBotCheck({ text, status }: SearchReply): boolean {
  return status === BOT_CHECK_STATUS || parsePage(text).querySelector(BOT_CHECK) !== null;
}

/** For a reply that is neither results nor a plain lack of them. */
function unreadable(reply: SearchReply): Error {
  return new Error(
    isBotCheck(reply) ? BLOCKED : `DuckDuckGo's answer is not in the form that Banana knows. ${NEXT_STEP}`,
  );
}

export async function instantAnswer(query: string, context: HttpContext): Promise<string> {
  const reply = await search(ANSWERS, { q: query, format: 'json' }, context);
  const { data } = answerSchema.safeParse(tryJson(reply.text));

  if (!data) {
    throw unreadable(reply);
  }

  const { RelatedTopics = [], ...fields } = data;
  const topics = RelatedTopics.flatMap(({ Topics, ...topic }) => Topics ?? topic).slice(0, MAX_TOPICS);

  if (topics.length === 0 && !Object.values(fields).some(Boolean)) {
    return 'DuckDuckGo has no instant answer for this. It has them only for well-known topics.';
  }

  return JSON.stringify({ ...fields, RelatedTopics: topics });
}

/** The rows after a link's own describe it, up to the next link. */
function snippetOf(link: Element): string {
  let row = link.closest('tr')?.nextElementSibling;

  while (row && !row.querySelector('.result-snippet, a.result-link')) {
    row = row.nextElementSibling;
  }

  return row?.querySelector('a.result-link') ? '' : lineOf(row?.querySelector('.result-snippet'));
}

export async function webResults(query: string, context: HttpContext): Promise<string> {
  const reply = await search(LITE, { q: query }, context);
  const page = parsePage(reply.text);
  const results = selectAll(page, 'a.result-link').flatMap((anchor) => {
    const wrapped = URL.parse(anchor.getAttribute('href') ?? '', LITE.url);
    const link = URL.parse(wrapped?.searchParams.get('uddg') ?? wrapped?.href ?? '');
    const isAdvert =
      anchor.closest('.result-sponsored') || link?.href.startsWith('https://duckduckgo.com/y.js');

    return isHttp(link) && !isAdvert
      ? { title: lineOf(anchor), link: link.href, snippet: snippetOf(anchor) }
      : [];
  });

  if (results.length > 0) {
    return JSON.stringify(results.slice(0, MAX_RESULTS));
  }

  if (isBotCheck(reply) || !/No (more )?results/i.test(lineOf(page))) {
    throw unreadable(reply);
  }

  return 'No results. Try fewer or other words.';
}
