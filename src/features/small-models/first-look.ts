/** Reads the files that a request names before the model answers, since a small one would guess at them. */
import { parse } from 'node:path';
import { noteOf } from '../../agent/log/history.ts';
import { runDirectCall } from '../../agent/pipeline/pipeline.ts';
import type { Turn } from '../../agent/turn.ts';
import { placeOf } from '../../permissions/places.ts';
import { statusOf } from '../../platform/files.ts';
import type { FileVersion } from '../../protocol/messages.ts';
import { readFile } from '../../tools/reading/read-file.ts';
import { runRipgrep } from '../../tools/reading/ripgrep.ts';
import { targetOf } from '../../tools/target.ts';

const MAX_FILES = 4;
/** For all of them together: a quarter of an 8,192-token window. */
const MAX_BYTES = 8000;
const MAX_REQUEST_CHARACTERS = 10_000;
const MAX_LISTING_MS = 2000;
/** A shorter name is a word of many requests by chance. */
const MIN_NAME_CHARACTERS = 4;

export interface ShownFile {
  filepath: string;
  text: string;
}

function singular(word: string): string {
  return word.toLowerCase().replace(/s$/, '');
}

/** Those that the request gives by path or file name. Failing that, those called as one of its words. */
async function filesNamed({ workspace, signal }: Turn, request: string): Promise<string[]> {
  const written = (request.match(/[\w@./-]+/g) ?? []).map((word) => word.replace(/^(@|\.\/)|\.+$/g, ''));
  const paths = new Set(written);
  const words = new Set(written.map(singular));
  const exact: string[] = [];
  const alike: string[] = [];
  const limit = AbortSignal.any([signal, AbortSignal.timeout(MAX_LISTING_MS)]);

  await runRipgrep(
    { workspace, cwd: workspace.root, path: '.', signal: limit },
    ['--files', '--glob=!node_modules'],
    (record) => {
      const path = record.replace(/^\.\//, '');
      const { base, name } = parse(path);

      if (paths.has(path) || (base !== name && paths.has(base))) {
        exact.push(path);
      } else if (name.length >= MIN_NAME_CHARACTERS && words.has(singular(name))) {
        alike.push(path);
      }
    },
  );

  const found = exact.length > 0 ? exact : alike;

  // A name that many files have points at none of them.
  return found.length <= MAX_FILES ? found.sort() : [];
}

export async function showFiles(turn: Turn, request: string): Promise<ShownFile[]> {
  const { workspace, chat } = turn;
  const shown: ShownFile[] = [];
  const seen: FileVersion[] = [];
  let room = MAX_BYTES;

  for (const filepath of await filesNamed(turn, request.slice(0, MAX_REQUEST_CHARACTERS))) {
    const { path } = targetOf(workspace, filepath);
    const size = Number(statusOf(path)?.size ?? 0);

    if (
      size === 0 ||
      size > room ||
      chat.seenFiles.has(path) ||
      placeOf(workspace, path, 'read') !== 'inside'
    ) {
      continue;
    }

    // As a call, so that the rules and hooks for reading hold.
    const args = { filepath };
    const prepared = await readFile.prepare(args, { workspace, seenFiles: chat.seenFiles });
    const output = await runDirectCall(turn, { name: readFile.name, title: readFile.action, args, prepared });

    if (!output.isError && output.seen && !output.images) {
      // A small model would copy the line numbers into its edits.
      shown.push({ filepath, text: output.text.replace(/^\d+\t/gm, '') });
      seen.push(output.seen);
      room -= size;
    }
  }

  if (shown.length > 0) {
    const texts = shown.map(
      ({ filepath, text }) => `<file path=${JSON.stringify(filepath)}>\n${text}\n</file>`,
    );
    const note = noteOf(
      'These files were read for you. Now do what the user asked. To change a file, call a tool.',
    );

    chat.addMessage({
      ...note,
      content: [{ type: 'text', text: `${texts.join('\n')}\n` }, ...note.content],
      seen,
    });
  }

  return shown;
}
