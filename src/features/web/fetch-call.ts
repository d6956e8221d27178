/** One call of `fetch_url`. A long page is handed out in parts, from a copy that is kept for the next call. */
import { lookup } from 'node:dns/promises';
import { gateFor, refuseKeys, type UrlGate } from '../../agent/pipeline/url-gate.ts';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { PreparedCall, RunContext, ToolOutput } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { UrlEffect } from '../../permissions/effects.ts';
import { cutAt } from '../../platform/cut.ts';
import { isHttp } from '../../platform/http.ts';
import type { BrowserOptions } from '../../tools/chromium/runtime.ts';
import type { Rendering } from './rendering.ts';
import { type Visit, type VisitContext, visit } from './visit.ts';

const PART_CHARACTERS = 30_000;
const MAX_CACHED_PAGES = 8;

const MAX_URL_CHARACTERS = 8000;
const MAX_ERROR_PAGE_CHARACTERS = 2000;

interface CachedPage {
  /** Comes before every part. */
  heading: string;
  text: string;
}

/** By URL, oldest first. */
type PageCache = Map<string, CachedPage>;

function cachePage(pages: PageCache, url: string, page: CachedPage): void {
  pages.delete(url);

  if (page.text.length > PART_CHARACTERS) {
    pages.set(url, page);
  }

  for (const old of [...pages.keys()].slice(0, -MAX_CACHED_PAGES)) {
    pages.delete(old);
  }
}

/** Ends at a line's end where one is near, and never inside a character. */
function endOfPart(text: string, offset: number): number {
  const part = text.slice(offset, offset + PART_CHARACTERS);
  const lineEnd = part.lastIndexOf('\n') + 1;

  if (offset + part.length === text.length) {
    return text.length;
  }

  return offset + (lineEnd > PART_CHARACTERS / 2 ? lineEnd : cutAt(part, PART_CHARACTERS).length);
}

function partOf({ heading, text }: CachedPage, offset: number): ToolOutput {
  if (offset >= text.length) {
    throw new Error(`The page has ${text.length} characters, so there is nothing at offset ${offset}.`);
  }

  const end = endOfPart(text, offset);
  const next = end < text.length ? `Call again with offset ${end} for more.` : 'That is the end.';
  const footer =
    end - offset < text.length ? `\n[Characters ${offset} to ${end} of ${text.length}. ${next}]` : '';

  return { text: heading + text.slice(offset, end) + footer };
}

/** What the web tools know of the chat that they serve. */
export interface WebChat {
  /** The one that is running. */
  turn(): Turn;
  pages: PageCache;
  /** Undefined unless pages are to be rendered. */
  browserOptions(): BrowserOptions | undefined;
}

interface FetchCall {
  tool: { name: string; action: string };
  url: string;
  offset: number;
}

function parseUrl(written: string): URL {
  const url = URL.parse(written);

  if (!isHttp(url)) {
    throw new Error(
      'Not run: give a whole URL that starts with http:// or https://. Files are for read_file.',
    );
  }

  if (url.href.length > MAX_URL_CHARACTERS) {
    throw new Error(`Not run: a URL may have at most ${MAX_URL_CHARACTERS} characters.`);
  }

  return url;
}

function renderer(chat: WebChat, gate: UrlGate, context: RunContext): VisitContext['render'] {
  const browser = chat.browserOptions();

  return (
    browser &&
    (async (page, html, route): Promise<Rendering> => {
      const { browserRuntime } = await import('../../tools/chromium/runtime.ts');
      const { render } = await import('./rendering.ts');

      return render(await browserRuntime(browser, context), { page, html, route, gate });
    })
  );
}

function present(chat: WebChat, asked: URL, { url, content, failure }: Visit, offset: number): ToolOutput {
  const heading = url.href === asked.href ? '' : `[Redirected to ${url.href}]\n`;

  // Before any cut, which could leave half a key that is no longer recognised.
  const text = typeof content === 'string' ? concealKeys(content, chat.turn().keys) : '';

  if (failure) {
    const page = cutAt(text, MAX_ERROR_PAGE_CHARACTERS);

    return { text: `${heading}${url.host} answered ${failure}.\n${page}`, isError: true };
  }

  if (typeof content !== 'string') {
    return { text: `${heading}An image (${content.mimeType}).`, images: [content] };
  }

  cachePage(chat.pages, asked.href, { heading, text });

  return partOf({ heading, text }, offset);
}

export function prepareFetch(chat: WebChat, { tool, url: written, offset }: FetchCall): PreparedCall {
  const turn = chat.turn();
  const url = parseUrl(written);
  const effect: UrlEffect = { kind: 'url', url: url.href };
  const preview = { subject: url.href };
  const cached = offset > 0 && chat.pages.get(url.href);

  refuseKeys(url.href, turn.keys);

  if (cached) {
    return { effects: [], preview, run: async () => partOf(cached, offset) };
  }

  const prepared: PreparedCall = {
    effects: [effect],
    preview,

    async run(context): Promise<ToolOutput> {
      const call = { type: 'tool_call', id: context.callId, name: tool.name, arguments: '' } as const;
      const gate = gateFor(turn, call, prepared, tool.action);
      const visited = await visit(effect, {
        gate,
        env: turn.workspace.env,
        signal: context.signal,
        resolve: (name) => lookup(name, { all: true }),
        render: renderer(chat, gate, context),
      });

      return present(chat, url, visited, offset);
    },
  };

  return prepared;
}
