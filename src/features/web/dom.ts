import { parseHTML } from 'linkedom';

export function documentOf(bodyHtml: string): Document {
  return parseHTML(`<html><head></head><body>${bodyHtml}</body></html>`).document;
}

/** An element that holds all of the markup, whichever of `html`, `head` and `body` that leaves out. */
export function parsePage(html: string): Element {
  // Setting `innerHTML` instead leaves a broken tree where the markup has a doctype.
  return parseHTML(`<whole-page>${html}</whole-page>`).document.documentElement;
}

export function selectAll(root: Element, selector: string): Element[] {
  return Array.from(root.querySelectorAll(selector));
}

export function lineOf(element: Element | null | undefined): string {
  return element?.textContent.replace(/\s+/g, ' ').trim() ?? '';
}
