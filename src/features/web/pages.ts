/** Long pages are handed out in parts, from a copy that is kept for the next call. */

import type { ToolOutput } from '../../agent/tool.ts';
import { cutAt } from '../../platform/cut.ts';

const PART_CHARACTERS = 30_000;
const MAX_KEPT_PAGES = 8;

export interface Page {
  /** Comes before every part. */
  heading: string;
  text: string;
}

/** By URL, oldest first. */
export type KeptPages = Map<string, Page>;

export function keep(pages: KeptPages, url: string, page: Page): void {
  pages.delete(url);

  if (page.text.length > PART_CHARACTERS) {
    pages.set(url, page);
  }

  for (const old of [...pages.keys()].slice(0, -MAX_KEPT_PAGES)) {
    pages.delete(old);
  }
}

/** Ends at a line's end where one is near, and never inside a character. */
function endOfPart(text: string, offset: number): number {
  const part = text.slice(offset, offset + PART_CHARACTERS);
  const lineEnd = part.lastIndexOf('\n') + 1;

  if (offset + part.length === text.length) {
    return text.length;
  }

  return offset + (lineEnd > PART_CHARACTERS / 2 ? lineEnd : cutAt(part, PART_CHARACTERS).length);
}

export function partOf({ heading, text }: Page, offset: number): ToolOutput {
  if (offset >= text.length) {
    throw new Error(`The page has ${text.length} characters, so there is nothing at offset ${offset}.`);
  }

  const end = endOfPart(text, offset);
  const next = end < text.length ? `Call again with offset ${end} for more.` : 'That is the end.';
  const footer =
    end - offset < text.length ? `\n[Characters ${offset} to ${end} of ${text.length}. ${next}]` : '';

  return { text: heading + text.slice(offset, end) + footer };
}
