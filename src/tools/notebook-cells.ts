/** A Jupyter notebook as the model meets it: each cell's source under a heading. */

import * as z from 'zod/mini';
import { tryOr } from '../platform/fallback.ts';

/** The format allows a text as one string, or as a list of its lines. */
export const multilineText = z.pipe(
  z.union([z.string(), z.array(z.string())]),
  z.transform((text) => [text].flat().join('')),
);

const outputSchema = z.object({
  text: z.optional(multilineText),
  /** By media type. */
  data: z.optional(z.record(z.string(), z.unknown())),
  ename: z.optional(z.string()),
  evalue: z.optional(z.string()),
  traceback: z.optional(z.array(z.string())),
});

const notebookSchema = z.object({
  nbformat_minor: z.optional(z.number()),
  cells: z.array(
    z.object({
      cell_type: z.string(),
      source: multilineText,
      outputs: z.optional(z.array(outputSchema)),
      attachments: z.optional(z.record(z.string(), z.record(z.string(), z.unknown()))),
    }),
  ),
});

export type Notebook = z.infer<typeof notebookSchema>;
export type Cell = Notebook['cells'][number];
export type CellOutput = z.infer<typeof outputSchema>;

/** Undefined for text that is no notebook, such as one with a merge conflict. That is shown and patched as text. */
export function parseNotebook(text: string): Notebook | undefined {
  return tryOr(() => notebookSchema.parse(JSON.parse(text.replace(/^\ufeff/, ''))), undefined);
}

export function headingOf(cell: Cell, index: number): string {
  return `[cell ${index + 1}: ${cell.cell_type}]`;
}
