/** Files that are shown as what they hold, and not as their lines. */
import { open, readFile } from 'node:fs/promises';
import type { ToolOutput } from '../../agent/tool.ts';
import { hashOf } from '../../platform/files.ts';
import type { Target } from '../target.ts';
import { requireFile } from './existing.ts';
import { isNotebookPath } from './file-kind.ts';
import type { PageRequest } from './paging.ts';

const MAX_DOCUMENT_MEGABYTES = 100;
const PDF_SIGNATURE = '%PDF-';
/** Readers accept a PDF whose signature lies this far in. */
const PDF_START_BYTES = 1024;

async function isPdf(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(PDF_START_BYTES)).finally(() => file.close());
  const position = buffer.indexOf(PDF_SIGNATURE);

  return position === 0 || (position > 0 && /\.pdf$/i.test(path));
}

/** A page of a notebook or a PDF. Undefined for any other file. */
export async function readDocument(
  target: Target,
  request: PageRequest,
  signal: AbortSignal,
): Promise<ToolOutput | undefined> {
  const { path, name } = target;
  const { size } = requireFile(target);
  const isNotebook = isNotebookPath(path);

  if (!isNotebook && !(await isPdf(path))) {
    return undefined;
  }

  if (size > MAX_DOCUMENT_MEGABYTES * 1024 * 1024) {
    throw new Error(
      `${name} is over ${MAX_DOCUMENT_MEGABYTES} MB. Take out what you need with execute_command.`,
    );
  }

  const bytes = await readFile(path);

  if (!isNotebook) {
    return (await import('./pdf.ts')).readPdf(name, bytes, request, signal);
  }

  const { parseNotebook } = await import('../notebook-cells.ts');
  const { readNotebook } = await import('./notebook.ts');
  const notebook = parseNotebook(bytes.toString());

  return notebook && { ...readNotebook(name, notebook, request), seen: { path, hash: hashOf(bytes) } };
}
