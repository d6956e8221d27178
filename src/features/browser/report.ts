/** What a result says of the page. After an action on a long page, that is only what changed. */
import { diffArrays } from 'diff';
import { type Messages, pageText } from './page-log.ts';
import type { Tab } from './tab.ts';

const PART_CHARACTERS = 12_000;
const SHORT_PAGE_CHARACTERS = 300;
const MAX_CHANGED_LINES = 200;

const OVERFLOW = 'document.documentElement.scrollWidth - document.documentElement.clientWidth';

export interface PageDescription {
  heading: string[];
  tree: string[];
}

function partOf(lines: readonly string[], offset: number): string[] {
  let size = 0;
  const over = lines.findIndex((line, index) => {
    size += index < offset ? 0 : line.length + 1;

    return size > PART_CHARACTERS && index > offset;
  });

  if (offset >= lines.length) {
    return [offset > 0 ? `[The tree has only ${lines.length} lines.]` : '[The page is blank.]'];
  }

  return over < 0
    ? lines.slice(offset)
    : [
        ...lines.slice(offset, over),
        `[${lines.length - over} more lines. Read with offset ${over} for them.]`,
      ];
}

/** Undefined where the tree itself says it better. */
function changesOf(before: string[], after: string[]): string[] | undefined {
  const changes = diffArrays(before, after, { maxEditLength: MAX_CHANGED_LINES })?.flatMap(
    ({ added, removed, value }) =>
      added || removed ? value.map((line) => `${added ? '+' : '-'} ${line}`) : [],
  );
  const size = after.join('\n').length;

  if (changes?.length === 0) {
    return ['[The tree has not changed.]'];
  }

  return changes &&
    size > SHORT_PAGE_CHARACTERS &&
    changes.join('\n').length < Math.min(size, PART_CHARACTERS)
    ? ['[Changes to the tree:]', ...changes]
    : undefined;
}

/** With an `offset`, the tree is given from that line, changed or not. */
export async function describePage(
  { page, tree }: Tab,
  keys: readonly string[],
  offset: number | undefined,
): Promise<PageDescription> {
  const { lines } = await tree.read(keys);
  const url = page.url();
  const overflow = Number(await page.evaluate(OVERFLOW));
  const changes = offset === undefined && tree.shown?.url === url && changesOf(tree.shown.lines, lines);

  tree.shown = { url, lines };

  return {
    heading: [
      `Page: ${pageText(url, keys)} ${JSON.stringify(pageText(await page.title(), keys))}`,
      ...(overflow > 0 ? [`[The page is ${overflow} px wider than the window.]`] : []),
    ],
    tree: changes || partOf(lines, offset ?? 0),
  };
}

export function describeLog({ problems, others }: Messages): string[] {
  return [
    problems.length > 0 ? 'New errors:' : 'No new console errors or failed requests.',
    ...problems,
    ...(others.length > 0 ? ['Other messages:', ...others] : []),
  ];
}
