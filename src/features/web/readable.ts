/** Cuts a page down to what a person would read on it. */
import { Readability } from '@mozilla/readability';
import { documentOf, lineOf, parsePage, selectAll } from './dom.ts';

const UNSEEN = 'script, style, template, noscript, svg, canvas, iframe, select, title, meta, link, base';
const FURNITURE = 'nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], dialog';

/** All that a permalink or a button with an icon has to say. */
const ICON_TEXT = /^[#¶§🔗\u200b]?$/u;

/** How much of the page's prose a part must hold to stand for the whole. */
const MAIN_SHARE = 0.5;
const ARTICLE_SHARE = 0.8;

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

export function readablePart(html: string, url: string): { title: string; html: string } {
  const root = parsePage(html);
  const title = lineOf(selectAll(root, 'title').find((element) => !element.closest('svg')));
  const base = URL.parse(root.querySelector('base[href]')?.getAttribute('href') ?? '', url)?.href ?? url;

  removeAll(root, `${UNSEEN}, ${FURNITURE}`);
  makeAbsolute(root, base);
  selectAll(root, 'pre').forEach(restoreLines);

  return { title, html: (mainIn(root) ?? articleIn(root) ?? root).innerHTML };
}
