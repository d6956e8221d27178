import type { ImagePart } from '../../protocol/messages.ts';

/** Counts the lines of a text, the cells of a notebook or the pages of a PDF. */
export interface PageRequest {
  offset?: number;
  limit?: number;
}

export interface DocumentPage {
  text: string;
  images?: ImagePart[];
}

/** Says which part was shown and how to go on. Nothing when that was all. */
export function pageFooter(units: string, first: number, count: number, total: number): string | undefined {
  const last = first + count - 1;
  const range = `${units} ${first}-${last} of ${total}.`;

  if (last < total) {
    return `[${range} Continue with offset ${last + 1}.]`;
  }

  return first > 1 ? `[${range}]` : undefined;
}
