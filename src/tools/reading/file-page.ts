/** One page of a file, read as a stream so that the file's size does not matter. */

import { isUtf8 } from 'node:buffer';
import { open, readFile } from 'node:fs/promises';
import type { ToolOutput } from '../../agent/tool.ts';
import { plural } from '../../protocol/plural.ts';
import { startHash } from '../../workspace/files.ts';
import type { Target } from '../target.ts';
import { clipped, joinLines, numbered } from '../wording.ts';
import { requireFile } from './existing.ts';
import { imageTypeOf, MAX_EDITABLE_BYTES, MAX_IMAGE_BYTES, requireText, SAMPLE_BYTES } from './file-kind.ts';

const MAX_LINES = 2000;
const MAX_PAGE_CHARACTERS = 50_000;
const MAX_LINE_CHARACTERS = 2000;
/** More than the longest line shown can take in UTF-8. */
const MAX_LINE_BYTES = 4 * MAX_LINE_CHARACTERS;
const CHUNK_BYTES = 32 * SAMPLE_BYTES;
const NEWLINE = 0x0a;

interface PageRequest {
  offset?: number;
  limit?: number;
}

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

export async function readPage(
  target: Target,
  request: PageRequest,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const { size } = requireFile(target);
  const page = new Page(request.offset || 1, Math.min(request.limit || MAX_LINES, MAX_LINES));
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

  page.endLine();

  if (page.lineCount > 0 && page.lines.length === 0) {
    throw new Error(`${target.name} has only ${plural(page.lineCount, 'line')}. Use a smaller offset.`);
  }

  return {
    text: page.lineCount === 0 ? `${target.name} is empty.` : render(target, page),
    seen: hash && { path: target.path, hash: hash.digest('hex') },
  };
}

/** `uncounted` describes a file that was not read to its end. */
function render(target: Target, page: Page, uncounted?: string): string {
  const last = page.first + page.lines.length - 1;
  const range = `Lines ${page.first}-${last} of ${uncounted ?? page.lineCount}.`;
  const hasMore = uncounted !== undefined || last < page.lineCount;

  return joinLines(
    ...page.lines,
    hasMore ? `[${range} Continue with offset ${last + 1}.]` : page.first > 1 && `[${range}]`,
    page.hasCutLines &&
      `[Lines are cut at ${MAX_LINE_CHARACTERS} characters. See the rest with execute_command.]`,
    page.hasForeignBytes &&
      `[${target.name} is not UTF-8. \ufffd stands for other bytes: patch only the ASCII text around them.]`,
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
