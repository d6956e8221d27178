/** A page's accessibility tree as indented lines. An element keeps its ref for as long as it is in the page. */
import type { ElementHandle, Page, SerializedAXNode } from 'puppeteer-core';
import { pageText } from './page-log.ts';

const MAX_TEXT_CHARACTERS = 5000;
const MAX_URL_CHARACTERS = 150;
const MAX_INDENT = 20;
const MAX_NAMED_MATCHES = 10;
const REF = /^\[?(?:ref=)?e?(\d+)\]?$/;

const CONTROL =
  /^(button|link|(text|search|check|combo|list)box|radio|switch|slider|spinbutton|tab|option|(menu|tree)item\w*|DisclosureTriangle|ColorWell|Date|DateTime|InputTime|Canvas)$/i;

/** These only hold or style other things. */
const WRAPPER =
  /^(none|generic|RootWebArea|LabelText|MenuListPopup|rowgroup|strong|emphasis|code|Layout\w+|Legend|paragraph)$/;
const NOISE = /^(InlineTextBox|LineBreak|ListMarker)$/;

/** Their children are the browser's own parts. */
const FIELD = /^((text|search)box|spinbutton|slider|Date|DateTime|InputTime)$/;
const STATES = [
  'checked',
  'pressed',
  'selected',
  'expanded',
  'disabled',
  'required',
  'invalid',
  'modal',
] as const;

/** Puppeteer gives these two, though its types leave them out. */
type TreeNode = SerializedAXNode & { backendNodeId?: number; loaderId?: string };

/** Counted across tabs and pages, so that an old ref never names a new element. */
let lastRef = 0;

function textWithin({ role, name = '', children = [] }: TreeNode): string | undefined {
  if (role === 'StaticText') {
    return name;
  }

  const parts = children.map((child) =>
    child.role === 'StaticText' || WRAPPER.test(child.role) ? textWithin(child) : undefined,
  );

  return parts.includes(undefined) ? undefined : parts.join('');
}

const withoutSpaces = (text: string): string => text.replace(/\s+/g, '');

export class PageTree {
  /** The lines that the model was last given, and the address that they came from. */
  shown: { url: string; lines: string[] } | undefined;

  private refs = new Map<string, string>();
  private controls = new Map<string, TreeNode>();
  private named: { node: TreeNode; ref: string | undefined }[] = [];

  constructor(private readonly page: Page) {}

  async read(keys: readonly string[]): Promise<string[]> {
    const root = await this.page.accessibility.snapshot({ interestingOnly: false, includeIframes: true });
    const earlierRefs = this.refs;
    const origin = URL.parse(this.page.url())?.origin;
    const lines: string[] = [];
    const quote = (text: string): string => JSON.stringify(pageText(text, keys, MAX_TEXT_CHARACTERS));

    const refOf = (node: TreeNode): string => {
      const identity = `${node.loaderId} ${node.backendNodeId}`;
      const ref = earlierRefs.get(identity) ?? `e${++lastRef}`;

      this.refs.set(identity, ref);
      this.controls.set(ref, node);

      return ref;
    };

    function describe(node: TreeNode, ref: string | undefined): string {
      const { role, name, value = '', url = '' } = node;
      const link = role === 'link' && url.startsWith(`${origin}/`) ? url.slice(origin?.length) : url;
      const parts = [
        role === 'StaticText' ? '' : role,
        name?.trim() && quote(name),
        ref && `[${ref}]`,
        value !== '' && `value=${quote(String(value))}`,
        role === 'link' && pageText(link, keys, MAX_URL_CHARACTERS),
        ...STATES.map((state) => node[state] && (node[state] === 'mixed' ? `partly ${state}` : state)),
      ];

      return parts.filter(Boolean).join(' ');
    }

    const visit = (node: TreeNode, depth: number): void => {
      const { role, name = '', children = [] } = node;
      const indent = ' '.repeat(Math.min(depth, MAX_INDENT));
      const isControl = CONTROL.test(role) || (node.multiline === true && role === 'generic');
      const isListed = isControl || !WRAPPER.test(role) || (role === 'generic' && name !== '');
      const text = textWithin(node);

      if (NOISE.test(role) || (role === 'StaticText' && !name.trim())) {
        return;
      }

      const ref = isControl ? refOf(node) : undefined;
      const repeatsName = name !== '' && text !== undefined && withoutSpaces(text) === withoutSpaces(name);

      if (isListed) {
        lines.push(indent + describe(node, ref));
        this.named.push({ node, ref });
      }

      if (role === 'paragraph' && text?.trim()) {
        lines.push(indent + quote(text));
        this.named.push({ node: { ...node, name: text }, ref });
      } else if (!FIELD.test(role) && !(isListed && repeatsName)) {
        for (const child of children) {
          visit(child, isListed ? depth + 1 : depth);
        }
      }
    };

    this.refs = new Map();
    this.controls = new Map();
    this.named = [];

    if (root) {
      visit(root, 0);
    }

    return lines;
  }

  /** Looks in the page as it is now: for a ref, then a control's name, any other text, and last a selector. */
  async find(target: string, keys: readonly string[]): Promise<ElementHandle> {
    await this.read(keys);

    const wanted = target.trim();
    const number = REF.exec(wanted)?.[1];
    const named = this.named.filter(({ node }) => node.name?.trim() === wanted);
    const controls = named.filter(({ ref }) => ref);
    const matches = controls.length > 0 ? controls : named;
    // A calculator's key is named 7, and its ref is another number.
    const isName = wanted === number && matches.length > 0;
    const node = (isName ? undefined : this.controls.get(`e${number}`)) ?? matches[0]?.node;

    if (matches.length > 1 && node === matches[0]?.node) {
      const refs = controls.slice(0, MAX_NAMED_MATCHES).map(({ ref }) => ref);

      throw new Error(
        `${matches.length} elements have this text. Give ${refs.join(' or ') || 'a CSS selector'}.`,
      );
    }

    const [element, ...others] = node
      ? [await node.elementHandle()]
      : await this.page.$$(wanted).catch(() => []);

    if (others.length > 0) {
      throw new Error(`${others.length + 1} elements match this selector. Give a ref, or a narrower one.`);
    }

    if (!element) {
      throw new Error(
        `Nothing in the page is ${JSON.stringify(wanted)}. Take a ref from the tree as it is now.`,
      );
    }

    return element;
  }
}
