/** A model's Markdown as inert elements: its HTML stays text, no image is fetched, and a link shows its host. */
import DOMPurify from 'dompurify';
import { Marked } from 'marked';
import { say } from '../language.ts';
import { escapeHtml, highlight } from './highlight.ts';
import { visibleCode, visibleProse } from './visible.ts';

const TAGS =
  'h1 h2 h3 h4 h5 h6 p blockquote pre hr ul ol li table thead tbody tr th td a br code del em span strong';
const ATTRIBUTES = ['href', 'class', 'align', 'start'];
const MAX_NESTING = 32;
/** A column that holds sentences is at least this wide, and the table scrolls if it must. */
const WIDE_COLUMN_CHARACTERS = 17;
const WEB_ADDRESS = /^https?:\/\//i;

const marked = new Marked({
  renderer: {
    html: ({ text, block }): string => (block ? `<p>${escapeHtml(text)}</p>` : escapeHtml(text)),
    // marked passes on the text that follows a `<pre>` or `<script>` tag as HTML.
    text: (token): string | false => ('escaped' in token && token.escaped ? escapeHtml(token.text) : false),
    image: ({ text }): string => `<em>[${say('image')}${text && `: ${escapeHtml(text)}`}]</em>`,
    checkbox: ({ checked }): string => (checked ? '☑ ' : '☐ '),
    code: ({ text, lang = '' }): string =>
      `<pre><code>${highlight(text, lang.split(/\s/)[0] ?? '')}</code></pre>`,
  },
});

function hostOf(address: string): string | undefined {
  try {
    return WEB_ADDRESS.test(address) ? new URL(address).host : undefined;
  } catch {
    return undefined;
  }
}

function confineLink(link: HTMLAnchorElement): void {
  const address = link.getAttribute('href') ?? '';
  const host = hostOf(address);

  if (!host) {
    link.replaceWith(...link.childNodes);

    return;
  }

  link.target = '_blank';
  link.rel = 'noopener noreferrer';

  if (link.textContent !== address) {
    link.after(` (${host})`);
  }
}

/** After parsing, since Markdown can write any character as an entity. */
function revealText(fragment: DocumentFragment): void {
  const walker = document.createTreeWalker(fragment, NodeFilter.SHOW_TEXT);

  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const visible = node.parentElement?.closest('code') ? visibleCode : visibleProse;

    node.nodeValue = visible(node.nodeValue ?? '');
  }
}

function sanitised(html: string, tags: string, attributes: string[]): DocumentFragment {
  const fragment = DOMPurify.sanitize(html, {
    ALLOWED_TAGS: tags.split(' '),
    ALLOWED_ATTR: attributes,
    ALLOW_DATA_ATTR: false,
    ALLOW_ARIA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  });

  return fragment ?? new DocumentFragment();
}

/** Undefined for text that is nested too deep, which may well overflow the parser's stack. */
function parsed(text: string): DocumentFragment | undefined {
  try {
    const fragment = sanitised(marked.parse(text, { async: false }), TAGS, ATTRIBUTES);

    return fragment.querySelector(`${'* > '.repeat(MAX_NESTING)}*`) ? undefined : fragment;
  } catch {
    return undefined;
  }
}

export function renderMarkdown(text: string): DocumentFragment {
  const fragment = parsed(text) ?? sanitised(`<pre>${escapeHtml(text)}</pre>`, 'pre', []);

  fragment.querySelectorAll('a').forEach(confineLink);
  revealText(fragment);

  for (const cell of fragment.querySelectorAll('td')) {
    cell.style.minWidth = `${Math.min(cell.textContent.length, WIDE_COLUMN_CHARACTERS)}ch`;
  }

  return fragment;
}

/** The text of each paragraph, list or other block, so that a reply which grows redraws only its last. */
export function blocksOf(text: string): string[] {
  try {
    return marked.lexer(text).flatMap(({ type, raw }) => (type === 'space' ? [] : raw));
  } catch {
    return [text];
  }
}

export function renderCode(code: string, language: string): DocumentFragment {
  return sanitised(highlight(visibleCode(code), language), 'span', ['class']);
}
