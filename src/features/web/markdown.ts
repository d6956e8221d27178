/** HTML as Markdown, with its code and tables intact. */
import TurndownService from 'turndown';
import { strikethrough, taskListItems } from 'turndown-plugin-gfm';
import { readablePart } from './readable.ts';

const LANGUAGE_CLASS = /(?:^|\s)(?:language|lang|highlight-source|highlight)-([\w+#-]+)/;
const MAX_COLUMN_SPAN = 50;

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
