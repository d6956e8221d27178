/** A page of a notebook: cells with their outputs, and plots as images. */
import { stripVTControlCharacters } from 'node:util';
import { plural } from '../../i18n/plural.ts';
import type { ImagePart } from '../../protocol/messages.ts';
import { type Cell, type CellOutput, headingOf, multilineText, type Notebook } from '../notebook-cells.ts';
import { clipped, joinLines } from '../wording.ts';
import { imageTypeOf, MAX_IMAGE_BYTES, MAX_PAGE_CHARACTERS } from './file-kind.ts';
import { type DocumentPage, type PageRequest, pageFooter } from './paging.ts';

const MAX_OUTPUT_CHARACTERS = 4000;
const MAX_IMAGES = 8;
const TEXT_TYPES = ['text/markdown', 'text/plain', 'text/latex', 'text/html'];
const EMBEDDED_DATA = /(data:[\w/+.-]+;base64,)[\w+/=]{200,}/g;

const HOW_TO_PATCH =
  '[patch_file takes the sources as shown. A line such as "[cell new: code]" adds a cell; delete a heading with its source to remove one.]';

export function readNotebook(
  name: string,
  { cells }: Notebook,
  { offset, limit }: PageRequest,
): DocumentPage {
  const first = offset || 1;
  const images: ImagePart[] = [];
  const shown: string[] = [];
  let characters = 0;

  if (first > Math.max(cells.length, 1)) {
    throw new Error(`${name} has only ${plural(cells.length, 'cell')}. Use a smaller offset.`);
  }

  for (const cell of cells.slice(first - 1, limit ? first - 1 + limit : undefined)) {
    const text = joinLines(headingOf(cell, first - 1 + shown.length), describeCell(cell, images));

    shown.push(text);
    characters += text.length;

    if (characters >= MAX_PAGE_CHARACTERS || images.length >= MAX_IMAGES) {
      break;
    }
  }

  const footer =
    cells.length === 0 ? `${name} has no cells.` : pageFooter('Cells', first, shown.length, cells.length);

  return { text: joinLines(...shown, footer, HOW_TO_PATCH), images };
}

function describeCell({ source, outputs = [], attachments = {} }: Cell, images: ImagePart[]): string {
  const results = joinLines(...outputs.map((output) => describeOutput(output, images)));

  return joinLines(
    clipped(source.replace(EMBEDDED_DATA, '$1…'), MAX_PAGE_CHARACTERS),
    ...Object.values(attachments).map((data) => describeData(data, images)),
    results && `[output]\n${withoutMiddle(results.replace(EMBEDDED_DATA, '$1…'))}`,
  );
}

function describeOutput({ text, data, ename, evalue, traceback }: CellOutput, images: ImagePart[]): string {
  const error = traceback?.join('\n') || (ename && `${ename}: ${evalue}`);

  return stripVTControlCharacters(error || (text ?? describeData(data ?? {}, images))).trimEnd();
}

function describeData(data: Record<string, unknown>, images: ImagePart[]): string {
  const textOf = (type: string): string | undefined => multilineText.safeParse(data[type]).data;
  const types = Object.keys(data);
  const text = TEXT_TYPES.map(textOf).find(Boolean);

  for (const type of types.filter((each) => each.startsWith('image/'))) {
    const bytes = Buffer.from(textOf(type) ?? '', 'base64');
    const mimeType = imageTypeOf(bytes);

    if (mimeType && bytes.length <= MAX_IMAGE_BYTES && images.length < MAX_IMAGES) {
      images.push({ type: 'image', mimeType, base64: bytes.toString('base64') });

      return joinLines(text, `[image ${images.length}, attached]`);
    }
  }

  const others = types.filter((type) => !TEXT_TYPES.includes(type));

  return joinLines(text, others.length > 0 && `[${others.join(', ')}: not shown]`);
}

/** The end of an output holds its result or its error. Whole lines go, so that no secret is cut in two. */
function withoutMiddle(text: string): string {
  if (text.length <= MAX_OUTPUT_CHARACTERS) {
    return text;
  }

  const half = MAX_OUTPUT_CHARACTERS / 2;

  return joinLines(
    clipped(text, half),
    '[The middle of this output is left out.]',
    text.slice(-half).replace(/^.*\n?/, ''),
  );
}
