/** The readable part of a page as Markdown, with its code and tables intact. */

import { Readability } from '@mozilla/readability';
import TurndownService from 'turndown';
import { strikethrough, taskListItems } from 'turndown-plugin-gfm';
import { documentOf, lineOf, parsePage, selectAll } from './dom.ts';

const INVISIBLE = 'script, style, template, noscript, svg, canvas, iframe, select, title, meta, link, base';
const NAVIGATION = 'nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], dialog';

/** All that a permalink or a button with an icon has to say. */
const ICON_TEXT = /^[#¶§🔗\u200b]?$/u;

/** How much of the page's prose a part must hold to stand for the whole. */
const MAIN_SHARE = 0.5;
const ARTICLE_SHARE = 0.8;

const LANGUAGE_CLASS = /(?:^|\s)(?:language|lang|highlight-source|highlight)-([\w+#-]+)/;
const MAX_COLUMN_SPAN = 50;

function removeAll(root: Element, selector: string): void {
  for (const element of selectAll(root, selector)) {
    element.remove();
  }
}

function makeAbsolute(root: Element, base: string): void {
  for (const element of selectAll(root, 'a[href], img[src]')) {
    const attribute = element.localName === 'a' ? 'href' : 'src';
    const written = element.getAttribute(attribute) ?? '';
    const target = URL.parse(written, base);

    element.removeAttribute('title');

    if (attribute === 'href' && !element.querySelector('img') && ICON_TEXT.test(lineOf(element))) {
      element.remove();
    } else if (!target || /^(data|blob|javascript):/.test(target.protocol)) {
      element.removeAttribute(attribute);
    } else if (written.startsWith('#') && element.closest('h1, h2, h3, h4, h5, h6')) {
      element.removeAttribute(attribute);
    } else {
      element.setAttribute(attribute, target.href);
    }
  }
}

/** Highlighters make the lines of code with tags. */
function restoreLines(pre: Element): void {
  for (const lineBreak of selectAll(pre, 'br')) {
    lineBreak.replaceWith('\n');
  }

  for (const line of selectAll(pre, 'div')) {
    if (!line.querySelector('div')) {
      line.textContent = line.textContent.replace(/\n?$/, '\n');
    }
  }
}

/** Characters outside links, since menus are all links. */
function proseLength(root: Element): number {
  return selectAll(root, 'a').reduce((rest, link) => rest - lineOf(link).length, lineOf(root).length);
}

function keeps(part: Element, whole: Element, selector: string): boolean {
  return selectAll(part, selector).length >= selectAll(whole, selector).length;
}

/** Readability is made for news, and drops much of a reference page or an index. Its cut counts only if little is lost. */
function articleIn(root: Element): Element | undefined {
  const content = new Readability(documentOf(root.innerHTML), { keepClasses: true }).parse()?.content;
  const article = parsePage(content ?? '');
  const prose = proseLength(article);
  const isWhole =
    ['pre', 'table', 'dt', 'h2, h3'].every((selector) => keeps(article, root, selector)) &&
    prose >= ARTICLE_SHARE * proseLength(root) &&
    prose >= MAIN_SHARE * lineOf(root).length;

  return content && isWhole ? article : undefined;
}

function mainIn(root: Element): Element | undefined {
  const main = root.querySelector('main, [role=main]');

  return main && lineOf(main) && proseLength(main) >= MAIN_SHARE * proseLength(root) ? main : undefined;
}

function readablePart(html: string, url: string): { title: string; html: string } {
  const root = parsePage(html);
  const title = lineOf(selectAll(root, 'title').find((element) => !element.closest('svg')));
  const base = URL.parse(root.querySelector('base[href]')?.getAttribute('href') ?? '', url)?.href ?? url;

  removeAll(root, `${INVISIBLE}, ${NAVIGATION}`);
  makeAbsolute(root, base);
  selectAll(root, 'pre').forEach(restoreLines);

  return { title, html: (mainIn(root) ?? articleIn(root) ?? root).innerHTML };
}

function languageOf(pre: Element): string {
  const holders = [pre.querySelector('code'), pre, pre.parentElement, pre.parentElement?.parentElement];

  return (
    LANGUAGE_CLASS.exec(holders.map((holder) => holder?.getAttribute('class') ?? '').join(' '))?.[1] ?? ''
  );
}

/** Turndown's own rule needs a `code` element. */
function codeBlock(pre: Element): string {
  const code = pre.textContent.replace(/\n$/, '');
  const longestRun = (code.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);

  return `\n\n${fence}${languageOf(pre)}\n${code}\n${fence}\n\n`;
}

function spanOf(cell: Element): number {
  return Math.min(Math.max(Math.trunc(Number(cell.getAttribute('colspan'))) || 1, 1), MAX_COLUMN_SPAN);
}

/** The GFM plugin leaves a table without a heading row as HTML, and breaks on a cell with paragraphs. */
function addTables(service: TurndownService): void {
  // A table that holds code or other tables is a layout, and its cells are left as blocks.
  const grids = new Map<Element | null, boolean>();

  function isInGrid(element: Element): boolean {
    const table = element.closest('table');

    if (!grids.has(table)) {
      grids.set(table, Boolean(table && !table.querySelector('table, pre')));
    }

    return grids.get(table) === true;
  }

  service.addRule('cell', {
    filter: (node) => ['td', 'th'].includes(node.localName) && isInGrid(node),
    replacement: (content, cell) =>
      ` ${content.trim().replace(/\s+/g, ' ').replaceAll('|', '\\|')}${' |'.repeat(spanOf(cell))}`,
  });
  service.addRule('row', {
    filter: (node) => node.localName === 'tr' && isInGrid(node),
    replacement: (content) => `\n|${content}\n`,
  });
  service.addRule('table', {
    filter: (node) => node.localName === 'table' && isInGrid(node),
    replacement(content): string {
      const lines = content.split('\n').filter(Boolean);
      const caption = lines.filter((line) => !line.startsWith('|'));
      const [heading = '', ...rows] = lines.filter((line) => line.startsWith('|'));
      const rule = heading && `|${' --- |'.repeat((heading.match(/(?<!\\)\|/g)?.length ?? 1) - 1)}`;

      return `\n\n${caption.join('\n')}\n\n${[heading, rule, ...rows].join('\n')}\n\n`;
    },
  });
}

export function toMarkdown(page: string, url: string): string {
  const { title, html } = readablePart(page, url);
  const service = new TurndownService({ headingStyle: 'atx', bulletListMarker: '-', emDelimiter: '*' });

  // A model reads `snake_case` and `items[0]` better without backslashes.
  service.escape = (text): string => text;
  service.use([strikethrough, taskListItems]);
  service.addRule('code', { filter: 'pre', replacement: (_content, pre) => codeBlock(pre) });
  addTables(service);

  const markdown = service.turndown(html);

  return title && !markdown.startsWith('# ') ? `# ${title}\n\n${markdown}`.trim() : markdown;
}
