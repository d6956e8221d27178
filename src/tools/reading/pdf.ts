/** The text of a PDF, by pages. */
import { setImmediate } from 'node:timers/promises';
import { getDocumentProxy } from 'unpdf';
import { plural } from '../../i18n/plural.ts';
import { messageOf } from '../../protocol/errors.ts';
import { clipped, joinLines } from '../wording.ts';
import { MAX_PAGE_CHARACTERS } from './file-kind.ts';
import { type DocumentPage, type PageRequest, pageFooter } from './paging.ts';

const MAX_PAGES = 100;
const NO_TEXT =
  '[No text could be taken from this page. It may be a scan: render it with a command such as pdftoppm.]';

const MISSING_TEXT =
  '[Text in a Chinese, Japanese or Korean font is missing, as the file has no Unicode table for it. Try pdftotext in execute_command.]';

async function textOfPage(
  pdf: Awaited<ReturnType<typeof getDocumentProxy>>,
  number: number,
): Promise<string> {
  const { items } = await (await pdf.getPage(number)).getTextContent();

  return items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
}

export async function readPdf(
  name: string,
  bytes: Buffer,
  { offset, limit }: PageRequest,
  signal: AbortSignal,
): Promise<DocumentPage> {
  let lacksTable = false;

  /** The library asks this for data that it does not carry. Without a character map, it drops a font's text silently. */
  class BinaryDataFactory {
    async fetch({ kind }: { kind: string }): Promise<never> {
      lacksTable ||= kind === 'cMapUrl';

      throw new Error('Not bundled.');
    }
  }

  // Its warnings would go to standard output, which is the screen or a protocol.
  const options = { verbosity: 0, BinaryDataFactory };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((error: Error) => {
    throw new Error(
      error.name === 'PasswordException'
        ? `${name} is a PDF that needs a password. Ask the user for a copy without one.`
        : `${name} cannot be read as a PDF: ${messageOf(error)}`,
    );
  });

  try {
    const first = offset || 1;
    const last = Math.min(pdf.numPages, first - 1 + Math.min(limit || MAX_PAGES, MAX_PAGES));
    const pages: string[] = [];
    let characters = 0;

    if (first > pdf.numPages) {
      throw new Error(`${name} has only ${plural(pdf.numPages, 'page')}. Use a smaller offset.`);
    }

    for (let number = first; number <= last && characters < MAX_PAGE_CHARACTERS; number++) {
      const text = await textOfPage(pdf, number).then(
        (page) => clipped(page.trim(), MAX_PAGE_CHARACTERS) || NO_TEXT,
        (error) => `[This page cannot be read: ${messageOf(error)}]`,
      );

      pages.push(`[page ${number}]\n${text}`);
      characters += text.length;
      // The library never leaves the event loop's turn, so an interrupt is heard only here.
      await setImmediate(undefined, { signal });
    }

    return {
      text: joinLines(
        ...pages,
        lacksTable && MISSING_TEXT,
        pageFooter('Pages', first, pages.length, pdf.numPages),
      ),
    };
  } finally {
    await pdf.loadingTask.destroy();
  }
}
