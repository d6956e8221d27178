/** Follows a URL that has been cleared to the content at its end. */

import type { UrlGate } from '../../agent/pipeline/url-gate.ts';
import type { UrlEffect } from '../../permissions/effects.ts';
import { type HttpContext, isSuccess, statusOf, withTimeLimit } from '../../platform/http.ts';
import { MisleadingNameError, type Resolver } from '../../platform/networks.ts';
import type { ImagePart } from '../../protocol/messages.ts';
import { convertInThread } from './conversion.ts';
import { contentOf, type Download, download, type FetchRoute, LOAD_SECONDS } from './download.ts';
import type { Rendering } from './rendering.ts';

const MAX_REDIRECTS = 10;
const ACCEPT = 'text/markdown, text/html;q=0.9, */*;q=0.8';

export interface VisitContext extends HttpContext {
  gate: UrlGate;
  resolve: Resolver;
  /** Present in Puppeteer mode. */
  render?(page: Download, html: string, route: FetchRoute): Promise<Rendering>;
}

export interface Visit {
  /** Where the redirects ended. */
  url: URL;
  content: string | ImagePart;
  /** The status, where it is not a success. */
  failure?: string;
}

const NO_TEXT = '[The page has no text.]';
const NEEDS_SCRIPTS = '[This page may need JavaScript, which the user can turn on with usePuppeteerFetch.]';

/** A page with scripts and less text than this is likely the empty shell of an app. */
const SHELL_CHARACTERS = 200;

/** Resolves to a URL where the page's own script goes on to another. */
async function read(
  page: Download,
  route: FetchRoute,
  { render, signal }: VisitContext,
): Promise<Visit | URL> {
  const { url, response } = page;
  const content = contentOf(page);
  const failure = isSuccess(response) ? undefined : statusOf(response);

  if (content.type !== 'html') {
    return { url, failure, content: content.type === 'image' ? content : content.text || NO_TEXT };
  }

  if (render && !failure) {
    const rendering = await render(page, content.text, route);

    if ('redirect' in rendering) {
      return rendering.redirect;
    }

    const markdown = await convertInThread(rendering.html, rendering.url, signal);

    return { url: rendering.url, content: [...rendering.notes, markdown || NO_TEXT].join('\n\n') };
  }

  const markdown = await convertInThread(content.text, url, signal);
  const isShell = !failure && markdown.length < SHELL_CHARACTERS && /<script/i.test(content.text);

  return { url, failure, content: `${markdown || NO_TEXT}${isShell ? `\n\n${NEEDS_SCRIPTS}` : ''}` };
}

async function step(url: URL, route: FetchRoute, context: VisitContext): Promise<Visit | URL> {
  const page = await withTimeLimit(`The answer from ${url.host}`, LOAD_SECONDS, route.signal, (signal) =>
    download({ url, headers: { accept: ACCEPT } }, { ...route, signal }),
  );

  return page.redirect ?? read(page, route, context);
}

export async function visit(first: UrlEffect, context: VisitContext): Promise<Visit> {
  const { gate, env, signal, resolve } = context;
  let cleared = first;
  let url = new URL(first.url);

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
    const route = { env, signal, resolve, restsOnName: gate.restsOnName(cleared) };
    const outcome = await step(url, route, context).catch((error: unknown) => {
      if (error instanceof MisleadingNameError) {
        return error;
      }

      throw error;
    });

    if (outcome instanceof MisleadingNameError) {
      cleared = { kind: 'url', url: url.href, resolvesTo: outcome.address };
      await gate.clear(cleared);
    } else if (outcome instanceof URL) {
      gate.refuseKeys(outcome.href);

      if (outcome.host !== url.host) {
        cleared = { kind: 'url', url: outcome.href, redirectedFrom: url.href };
        await gate.clear(cleared);
      }

      url = outcome;
    } else {
      return outcome;
    }
  }

  throw new Error(`${first.url} redirects more than ${MAX_REDIRECTS} times. It may need a login or cookies.`);
}
