/** Takes a chat's lines out of the files that all chats append to: the input history and the traces. */

import { readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import type { TimedEntry } from '../../../agent/log/log-file.ts';
import { tryOr } from '../../../platform/fallback.ts';
import { moveFile, statusOf } from '../../../platform/files.ts';
import { isDirectory } from '../../../platform/paths.ts';
import { temporaryName } from '../../../platform/temporary-files.ts';
import { promptsIn } from './contents.ts';

const DAILY_TRACE = /^\d{4}-\d\d-\d\d\.jsonl$/;
/** A request is traced just before it is logged. */
const LONGEST_LOGGING_MS = 1000;
/** A request for a title or a verdict quotes only the start of a prompt. */
const QUOTED_CHARACTERS = 200;

const historySchema = z.object({ text: z.string(), chat: z.optional(z.string()) });

const traceSchema = z.object({
  chat_id: z.optional(z.string()),
  timestamp: z.string(),
  model: z.string(),
  workspace: z.string(),
  messages: z.array(z.object({ role: z.string(), content: z.string() })),
});

/** A chat together with its children. */
export interface Family {
  ids: readonly string[];
  entries: readonly TimedEntry[];
}

/** A line that is torn, or is another program's, stays. */
function matching<Value>(
  schema: z.ZodMiniType<Value>,
  test: (value: Value) => boolean,
): (line: string) => boolean {
  return (line: string): boolean => tryOr(() => test(schema.parse(JSON.parse(line))), false);
}

/** Another process may append meanwhile, so what it added is taken along, until the file stands still. */
async function removeLines(given: string, goes: (line: string) => boolean): Promise<void> {
  const before = statusOf(given);

  if (!before?.isFile()) {
    return;
  }

  const path = realpathSync(given);
  const temporary = join(dirname(path), temporaryName());
  const copy = await open(temporary, 'wx', before.mode);
  let hasRemoved = false;

  try {
    for (let start = 0, end = before.size; start < end; start = end, end = statSync(path).size) {
      for await (const line of (await open(path)).readLines({ start, end: end - 1 })) {
        if (goes(line)) {
          hasRemoved = true;
        } else {
          await copy.appendFile(`${line}\n`);
        }
      }
    }

    if (hasRemoved) {
      moveFile(temporary, path);
    }
  } finally {
    await copy.close();
    rmSync(temporary, { force: true });
  }
}

/** An entry that names no chat, as those of 0.1.0 do, is known by its text. */
export async function removeFromHistory(path: string, { ids, entries }: Family): Promise<void> {
  const prompts = new Set(promptsIn(entries).map((prompt) => prompt.trim()));
  const goes = matching(historySchema, ({ text, chat }) =>
    chat === undefined ? prompts.has(text.trim()) : ids.includes(chat),
  );

  await removeLines(path, goes);
  await removeLines(`${path}.1`, goes);
}

/** A line of 0.1.0 names no chat. It is this one's if it has the time and model of a request, and quotes a prompt. */
export async function removeFromTraces(path: string, { ids, entries }: Family): Promise<void> {
  const requests = entries.filter((entry) => entry.type === 'usage');
  const workspaces = entries.flatMap((entry) => (entry.type === 'settings' ? entry.settings.workspace : []));
  const quotes = promptsIn(entries).map((prompt) => prompt.slice(0, QUOTED_CHARACTERS));

  const goes = matching(traceSchema, ({ chat_id, timestamp, model, workspace, messages }) => {
    if (chat_id !== undefined) {
      return ids.includes(chat_id);
    }

    const isItsRequest = requests.some((request) => {
      const delay = Date.parse(request.at) - Date.parse(timestamp);

      return request.model === model && delay >= 0 && delay <= LONGEST_LOGGING_MS;
    });

    return (
      isItsRequest &&
      workspaces.includes(workspace) &&
      messages.some(({ role, content }) => role === 'user' && quotes.some((quote) => content.includes(quote)))
    );
  });
  const files = isDirectory(path)
    ? readdirSync(path).flatMap((name) => (DAILY_TRACE.test(name) ? join(path, name) : []))
    : [path];

  for (const file of files) {
    await removeLines(file, goes);
  }
}
