/** One call of `fetch_url`. */

import { lookup } from 'node:dns/promises';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { PreparedCall, RunContext, ToolOutput } from '../../agent/tool.ts';
import type { UrlEffect } from '../../permissions/effects.ts';
import { cutAt } from '../../platform/cut.ts';
import { isHttp } from '../../platform/http.ts';
import { type Gate, gateFor } from './gate.ts';
import { keep, partOf } from './pages.ts';
import type { Rendering } from './rendering.ts';
import { refuseKeys } from './secrets.ts';
import { type Visit, type Visitor, visit } from './visit.ts';
import type { WebChat } from './web-chat.ts';

const MAX_URL_CHARACTERS = 8000;
const MAX_ERROR_PAGE_CHARACTERS = 2000;

interface Fetch {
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

function renderer(chat: WebChat, gate: Gate, { signal, emit }: RunContext): Visitor['render'] {
  const places = chat.browserPlaces();

  return (
    places &&
    (async (page, html, route): Promise<Rendering> => {
      const { browserRuntime } = await import('./browser-runtime.ts');
      const { render } = await import('./rendering.ts');
      const runtime = await browserRuntime(places, {
        signal,
        onProgress: (progress) => emit({ type: 'progress', progress }),
      }).finally(() => emit({ type: 'progress', progress: null }));

      return render(runtime, { page, html, route, gate });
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

  keep(chat.pages, asked.href, { heading, text });

  return partOf({ heading, text }, offset);
}

export function prepareFetch(chat: WebChat, { tool, url: written, offset }: Fetch): PreparedCall {
  const turn = chat.turn();
  const url = parseUrl(written);
  const effect: UrlEffect = { kind: 'url', url: url.href };
  const preview = { subject: url.href };
  const kept = offset > 0 && chat.pages.get(url.href);

  refuseKeys(url.href, turn.keys);

  if (kept) {
    return { effects: [], preview, run: async () => partOf(kept, offset) };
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
