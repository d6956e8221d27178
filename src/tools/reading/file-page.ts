/** One page of a file, read as a stream so that the file's size does not matter. */

import { isUtf8 } from 'node:buffer';
import { open, readFile } from 'node:fs/promises';
import type { ToolOutput } from '../../agent/tool.ts';
import { plural } from '../../i18n/plural.ts';
import { hashOf, startHash } from '../../platform/files.ts';
import { type Encoding, encodingOf } from '../encoding.ts';
import type { Target } from '../target.ts';
import { clipped, joinLines, numbered } from '../wording.ts';
import { readDocument } from './document.ts';
import { requireFile } from './existing.ts';
import {
  imageTypeOf,
  isNotebookPath,
  MAX_EDITABLE_BYTES,
  MAX_EDITABLE_MEGABYTES,
  MAX_IMAGE_BYTES,
  MAX_PAGE_CHARACTERS,
  requireText,
  SAMPLE_BYTES,
} from './file-kind.ts';
import { type PageRequest, pageFooter } from './paging.ts';

const MAX_LINES = 2000;
const MAX_LINE_CHARACTERS = 2000;
/** More than the longest line shown can take in UTF-8. */
const MAX_LINE_BYTES = 4 * MAX_LINE_CHARACTERS;
const CHUNK_BYTES = 32 * SAMPLE_BYTES;
const NEWLINE = 0x0a;

/** Keeps the wanted lines of the bytes that it is fed, and counts the rest. */
class Page {
  readonly lines: string[] = [];
  lineCount = 0;
  isFull = false;
  hasCutLines = false;
  hasForeignBytes = false;
  private characters = 0;
  private current = Buffer.alloc(0);
  private isInLine = false;

  constructor(
    readonly first: number,
    private readonly limit: number,
  ) {}

  add(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline === -1 ? chunk.length : newline;

      if (this.wantsLine() && this.current.length < MAX_LINE_BYTES) {
        const length = Math.min(this.current.length + end - start, MAX_LINE_BYTES);

        this.current = Buffer.concat([this.current, chunk.subarray(start, end)], length);
      }

      this.isInLine = true;
      start = end + 1;

      if (newline !== -1) {
        this.endLine();
      }
    }
  }

  endLine(): void {
    if (!this.isInLine) {
      return;
    }

    if (this.wantsLine()) {
      const text = this.current.toString().replace(/^\ufeff|\r$/g, '');
      const isCut = text.length > MAX_LINE_CHARACTERS;
      const line = numbered(this.lineCount + 1, clipped(text, MAX_LINE_CHARACTERS));

      this.lines.push(line);
      this.characters += line.length;
      this.hasCutLines ||= isCut;
      this.hasForeignBytes ||= !isCut && !isUtf8(this.current);
      this.isFull = this.lines.length >= this.limit || this.characters >= MAX_PAGE_CHARACTERS;
      this.current = Buffer.alloc(0);
    }

    this.lineCount += 1;
    this.isInLine = false;
  }

  private wantsLine(): boolean {
    return !this.isFull && this.lineCount + 1 >= this.first;
  }
}

/** To name an encoding is to ask for the file's own text, even that of a notebook. */
export async function readPage(
  target: Target,
  request: PageRequest & { encoding?: string },
  signal: AbortSignal,
): Promise<ToolOutput> {
  const page = new Page(request.offset || 1, Math.min(request.limit || MAX_LINES, MAX_LINES));
  const encoding = await encodingOf(request.encoding, target.name);

  if (encoding) {
    return readEncoded(target, page, encoding);
  }

  const isRaw = request.encoding !== undefined && isNotebookPath(target.path);
  const document = isRaw ? undefined : await readDocument(target, request, signal);

  return document ?? readStreamed(target, page, signal);
}

async function readEncoded(target: Target, page: Page, encoding: Encoding): Promise<ToolOutput> {
  if (requireFile(target).size > MAX_EDITABLE_BYTES) {
    throw new Error(
      `${target.name} is over ${MAX_EDITABLE_MEGABYTES} MB. Convert it with iconv in execute_command.`,
    );
  }

  const bytes = await readFile(target.path);
  const text = encoding.toUtf8(bytes);

  requireText(target.name, text);
  page.add(text);

  return finish(target, page, hashOf(bytes));
}

async function readStreamed(target: Target, page: Page, signal: AbortSignal): Promise<ToolOutput> {
  const { size } = requireFile(target);
  const hash = size <= MAX_EDITABLE_BYTES ? startHash() : undefined;
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const file = await open(target.path);

  try {
    for (let isFirst = true; ; isFirst = false) {
      const chunk = buffer.subarray(0, (await file.read(buffer)).bytesRead);

      signal.throwIfAborted();

      if (chunk.length === 0) {
        break;
      }

      if (isFirst) {
        const mimeType = imageTypeOf(chunk);

        if (mimeType) {
          return await readImage(target, mimeType, size);
        }

        requireText(target.name, chunk);
      }

      if (page.isFull && !hash) {
        return { text: render(target, page, `a file of ${size} bytes`) };
      }

      hash?.update(chunk);
      page.add(chunk);
    }
  } finally {
    await file.close();
  }

  return finish(target, page, hash?.digest('hex'));
}

function finish(target: Target, page: Page, hash: string | undefined): ToolOutput {
  page.endLine();

  if (page.lineCount > 0 && page.lines.length === 0) {
    throw new Error(`${target.name} has only ${plural(page.lineCount, 'line')}. Use a smaller offset.`);
  }

  return {
    text: page.lineCount === 0 ? `${target.name} is empty.` : render(target, page),
    seen: hash === undefined ? undefined : { path: target.path, hash },
  };
}

/** `uncounted` describes a file that was not read to its end. */
function render(target: Target, page: Page, uncounted?: string): string {
  const last = page.first + page.lines.length - 1;

  return joinLines(
    ...page.lines,
    uncounted
      ? `[Lines ${page.first}-${last} of ${uncounted}. Continue with offset ${last + 1}.]`
      : pageFooter('Lines', page.first, page.lines.length, page.lineCount),
    page.hasCutLines &&
      `[Lines are cut at ${MAX_LINE_CHARACTERS} characters. See the rest with execute_command.]`,
    page.hasForeignBytes &&
      `[${target.name} is not UTF-8. \ufffd stands for other bytes. Give the file tools its encoding, such as encoding: "euc-kr" or "windows-1252".]`,
  );
}

async function readImage({ path, name }: Target, mimeType: string, size: number): Promise<ToolOutput> {
  if (size > MAX_IMAGE_BYTES) {
    throw new Error(
      `${name} is an image of ${size} bytes, over the limit of ${MAX_IMAGE_BYTES}. Read a smaller copy.`,
    );
  }

  return {
    text: `${name} (${mimeType}, ${size} bytes)`,
    images: [{ type: 'image', mimeType, base64: await readFile(path, 'base64') }],
  };
}
