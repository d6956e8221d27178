/** Turns what is at a mentioned path into a part of the message. Errors are for the user to read. */
import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Turn } from '../../agent/turn.ts';
import { hashOf } from '../../platform/files.ts';
import type { FileVersion, ImagePart, TextPart } from '../../protocol/messages.ts';
import { readDocument } from '../../tools/reading/document.ts';
import {
  imageTypeOf,
  MAX_EDITABLE_BYTES,
  MAX_EDITABLE_MEGABYTES,
  SAMPLE_BYTES,
} from '../../tools/reading/file-kind.ts';
import { readPage } from '../../tools/reading/file-page.ts';
import { listingOf } from '../../tools/reading/listing.ts';
import type { Target } from '../../tools/target.ts';
import { clipped, joinLines } from '../../tools/wording.ts';
import type { LineRange } from '../../workspace/definitions/mentions.ts';

const MAX_FILE_CHARACTERS = 100_000;

export interface MentionedContent {
  parts: (TextPart | ImagePart)[];
  seen?: FileVersion;
  warning?: string;
}

interface ReadRequest {
  target: Target;
  range: LineRange | undefined;
  turn: Turn;
  seesImages: boolean;
}

function tagged(tag: string, { name }: Target, body: string, attributes = ''): TextPart {
  return { type: 'text', text: `<${tag} path=${JSON.stringify(name)}${attributes}>\n${body}\n</${tag}>` };
}

function readText(bytes: Buffer, { target, range, turn }: ReadRequest): MentionedContent {
  // Keys go before any cut is made, so that no half of one is left.
  const text = concealKeys(new TextDecoder().decode(bytes), turn.keys);
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const first = range?.first ?? 1;
  const wanted = lines.slice(first - 1, range?.last).join('\n');

  if (first > lines.length) {
    throw new Error(turn.say('It ends at line {0}.', lines.length));
  }

  const isCut = wanted.length > MAX_FILE_CHARACTERS;
  const lastBreak = wanted.lastIndexOf('\n', MAX_FILE_CHARACTERS);
  const kept = isCut && lastBreak > 0 ? wanted.slice(0, lastBreak) : clipped(wanted, MAX_FILE_CHARACTERS);
  const last = first + kept.split('\n').length - 1;
  const notes = [
    isCut && '[The rest is left out. Read the file for it.]',
    !isUtf8(bytes) && '[This file is not UTF-8. Read it with its encoding, such as "euc-kr".]',
  ];
  const body = joinLines(kept, ...notes);

  return {
    parts: [
      tagged('file', target, body, range || isCut ? ` lines="${first}-${last} of ${lines.length}"` : ''),
    ],
    seen: { path: target.path, hash: hashOf(bytes) },
    warning: isCut
      ? turn.say('{0} is over 100,000 characters, so it is attached only up to line {1}.', target.name, last)
      : undefined,
  };
}

export async function readMentioned(request: ReadRequest): Promise<MentionedContent> {
  const { target, range, turn } = request;
  const status = await stat(target.path);

  if (status.isDirectory()) {
    return { parts: [tagged('directory', target, await listingOf(target))] };
  }

  if (!status.isFile()) {
    throw new Error(turn.say('It is not a regular file.'));
  }

  const pages = range && { offset: range.first, limit: range.last - range.first + 1 };
  const document = await readDocument(target, pages ?? {}, turn.signal);

  if (document) {
    const images = request.seesImages ? (document.images ?? []) : [];

    return { parts: [tagged('file', target, document.text), ...images], seen: document.seen };
  }

  if (status.size > MAX_EDITABLE_BYTES) {
    throw new Error(turn.say('It is over {0} MB.', MAX_EDITABLE_MEGABYTES));
  }

  const bytes = await readFile(target.path);

  if (imageTypeOf(bytes)) {
    return { parts: (await readPage(target, {}, turn.signal)).images ?? [] };
  }

  if (bytes.subarray(0, SAMPLE_BYTES).includes(0)) {
    throw new Error(turn.say('It is binary or UTF-16, not UTF-8 text or a PNG, JPEG, WebP or GIF image.'));
  }

  return readText(bytes, request);
}
