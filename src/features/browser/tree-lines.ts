/** An accessibility tree as indented lines, without what only holds or styles other things. */
import type { SerializedAXNode } from 'puppeteer-core';
import { pageText } from './page-log.ts';

const MAX_TEXT_CHARACTERS = 5000;
const MAX_URL_CHARACTERS = 150;
const MAX_OPTIONS_CHARACTERS = 300;
const MAX_INDENT = 20;

const CONTROL =
  /^(button|link|(text|search|check|combo|list)box|radio|switch|slider|spinbutton|tab|option|(menu|tree)item\w*|DisclosureTriangle|ColorWell|Date|DateTime|InputTime|Canvas)$/i;
const INLINE = /^(StaticText|LineBreak|strong|emphasis|code|mark|time|subscript|superscript)$/;
const WRAPPER = /^(none|generic|RootWebArea|LabelText|rowgroup|Layout\w+|Legend|paragraph)$/;
const NOISE = /^(InlineTextBox|ListMarker)$/;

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

/** Something that the model may name by its text. */
export interface Entry {
  node: SerializedAXNode;
  text: string;
  ref?: string;
}

const readsAs = (text: string, other: string): boolean =>
  text.replace(/\s/g, '') === other.replace(/\s/g, '');

/** Undefined if there is more in the node than text within `roles`. */
function textOf(
  { role, name = '', children = [] }: SerializedAXNode,
  ...roles: RegExp[]
): string | undefined {
  if (role === 'StaticText' || role === 'LineBreak') {
    return name;
  }

  const parts = children.map((child) =>
    roles.some((pattern) => pattern.test(child.role)) ? textOf(child, ...roles) : undefined,
  );

  return parts.includes(undefined) ? undefined : parts.join('');
}

export class TreeLines {
  readonly lines: string[] = [];
  readonly entries: Entry[] = [];

  constructor(
    private readonly origin: string | undefined,
    private readonly keys: readonly string[],
    private readonly refOf: (node: SerializedAXNode) => string,
  ) {}

  /** Neighbouring pieces of text make one line, since frameworks split a sentence at each value. */
  add(nodes: readonly SerializedAXNode[], depth: number): void {
    let pieces: Entry[] = [];

    for (const node of nodes.filter(({ role }) => !NOISE.test(role))) {
      const text = INLINE.test(node.role) ? textOf(node, INLINE) : undefined;

      if (text === undefined) {
        this.addText(pieces, depth);
        this.addElement(node, depth);
        pieces = [];
      } else {
        pieces.push({ node, text });
      }
    }

    this.addText(pieces, depth);
  }

  private addText(all: readonly Entry[], depth: number): void {
    const text = all.map((piece) => piece.text).join('');
    const [first, ...rest] = all.filter((piece) => piece.text.trim());

    if (first) {
      this.write(this.quote(text), depth);
      this.entries.push({ node: first.node, text }, ...(rest.length > 0 ? [first, ...rest] : []));
    }
  }

  private addElement(node: SerializedAXNode, depth: number): void {
    const { role, name = '', value, children = [] } = node;
    // An element with a value and no role is one that can be edited.
    const ref = CONTROL.test(role) || (role === 'generic' && value) ? this.refOf(node) : undefined;

    if (role === 'MenuListPopup') {
      const options = children.map((option) => ({ node: option, text: option.name ?? '' }));

      this.write(
        `options ${this.quote(options.map(({ text }) => text).join(' | '), MAX_OPTIONS_CHARACTERS)}`,
        depth,
      );
      this.entries.push(...options);
    } else if (!ref && (WRAPPER.test(role) || INLINE.test(role)) && !(role === 'generic' && name)) {
      this.add(children, depth);
    } else {
      const text = textOf(node, INLINE, WRAPPER);

      this.write(this.describe(node, ref), depth);
      this.entries.push({ node, text: name, ref });

      if (!FIELD.test(role) && !(text !== undefined && readsAs(text, name))) {
        this.add(children, depth + 1);
      }
    }
  }

  private describe(node: SerializedAXNode, ref: string | undefined): string {
    const { role, name, value = '', url = '' } = node;
    const link = url.startsWith(`${this.origin}/`) ? url.slice(this.origin?.length) : url;
    const parts = [
      role,
      name?.trim() && this.quote(name),
      ref && `[${ref}]`,
      value !== '' && `value=${this.quote(String(value))}`,
      role === 'link' && pageText(link, this.keys, MAX_URL_CHARACTERS),
      ...STATES.map((state) => node[state] && (node[state] === 'mixed' ? `partly ${state}` : state)),
    ];

    return parts.filter(Boolean).join(' ');
  }

  private quote(text: string, limit = MAX_TEXT_CHARACTERS): string {
    return JSON.stringify(pageText(text, this.keys, limit));
  }

  private write(line: string, depth: number): void {
    this.lines.push(' '.repeat(Math.min(depth, MAX_INDENT)) + line);
  }
}
