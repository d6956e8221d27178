/** Reads a page, and finds in it what the model names. An element keeps its ref for as long as it is in the page. */
import type { ElementHandle, Page, SerializedAXNode } from 'puppeteer-core';
import { type Entry, TreeLines } from './tree-lines.ts';

const MAX_NAMED_MATCHES = 10;
const MAX_NAME_CHARACTERS = 80;
const REF = /^\[?(?:ref=)?e?(\d+)\]?$/;

/** Puppeteer gives these two, though its types leave them out. */
type TreeNode = SerializedAXNode & { backendNodeId?: number; loaderId?: string };

/** Counted across tabs and pages, so that an old ref never names a new element. */
let lastRef = 0;

/** A ref, then a control's name, then any other text. A bare number is first a name, as on a calculator's key. */
function entriesFor(target: string, entries: readonly Entry[]): Entry[] {
  const number = REF.exec(target)?.[1];
  const byRef = entries.filter(({ ref }) => ref === `e${number}`);
  const byText = entries.filter(({ text }) => text.replace(/\s+/g, ' ').trim() === target);
  const byName = byText.filter(({ ref }) => ref);

  return (
    (target === number ? [byName, byRef, byText] : [byRef, byName, byText]).find(({ length }) => length) ?? []
  );
}

/** What a person calls the element that a ref stands for in `lines`, such as `button "Save"`. */
export function nameOfRef(target: string, lines: readonly string[]): string | undefined {
  const number = /e\d/.test(target) && REF.exec(target)?.[1];
  const named = new RegExp(String.raw`^ *(\w+ "(?:\\.|[^"\\]){1,${MAX_NAME_CHARACTERS}}") \[e${number}\]`);

  return number ? lines.map((line) => named.exec(line)?.[1]).find(Boolean) : undefined;
}

export class PageTree {
  /** The lines that the model was last given, and the address that they came from. */
  shown: { url: string; lines: string[] } | undefined;

  private refs = new Map<string, string>();

  constructor(private readonly page: Page) {}

  async read(keys: readonly string[]): Promise<Pick<TreeLines, 'lines' | 'entries'>> {
    const root = await this.page.accessibility.snapshot({ interestingOnly: false, includeIframes: true });
    const refs = new Map<string, string>();
    const tree = new TreeLines(URL.parse(this.page.url())?.origin, keys, (node: TreeNode) => {
      const identity = `${node.loaderId} ${node.backendNodeId}`;
      const ref = this.refs.get(identity) ?? `e${++lastRef}`;

      refs.set(identity, ref);

      return ref;
    });

    tree.add(root ? [root] : [], 0);
    this.refs = refs;

    return tree;
  }

  /** Looks in the page as it is now. What is not in the tree is tried as a selector. */
  async find(target: string, keys: readonly string[]): Promise<ElementHandle> {
    const matches = entriesFor(target, (await this.read(keys)).entries);

    if (matches.length > 1) {
      const refs = matches.flatMap(({ ref }) => ref ?? []).slice(0, MAX_NAMED_MATCHES);

      throw new Error(
        `${matches.length} elements have this text. Give ${refs.join(' or ') || 'a CSS selector'}.`,
      );
    }

    const [element, ...others] = matches[0]
      ? [await matches[0].node.elementHandle()]
      : await this.page.$$(target).catch(() => []);

    if (others.length > 0) {
      throw new Error(`${others.length + 1} elements match this selector. Give a ref, or a narrower one.`);
    }

    if (!element) {
      throw new Error(
        `Nothing in the page is ${JSON.stringify(target)}. Take a ref from the tree as it is now.`,
      );
    }

    return element;
  }
}
