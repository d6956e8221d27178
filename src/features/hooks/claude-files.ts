/** The files that Claude Code gives a hook. They are made on first use, and go when the chat closes. */

import { randomUUID } from 'node:crypto';
import {
  appendFileSync,
  closeSync,
  existsSync,
  fstatSync,
  openSync,
  readSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Chat } from '../../agent/log/chat.ts';
import { parseLine } from '../../agent/log/log-file.ts';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Directories } from '../../platform/environment.ts';
import { prepareScratch } from '../../platform/scratch.ts';
import { argumentsOf, type Message, textOf, typedTextOf } from '../../protocol/messages.ts';
import { toClaudeCalls } from '../../tools/dialects/claude-calls.ts';

/** The whole lines that a file has after `offset`. */
function linesAfter(path: string, offset: number): Buffer {
  const descriptor = openSync(path, 'r');

  try {
    const bytes = Buffer.alloc(Math.max(0, fstatSync(descriptor).size - offset));

    readSync(descriptor, bytes, { position: offset });

    return bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
  } finally {
    closeSync(descriptor);
  }
}

function claudeMessageOf(message: Message, root: string): { role: string; content: unknown; model?: string } {
  if (message.role === 'user') {
    return { role: 'user', content: typedTextOf(message) };
  }

  if (message.role === 'tool') {
    const result = { tool_use_id: message.callId, content: textOf(message), is_error: message.isError };

    return { role: 'user', content: [{ type: 'tool_result', ...result }] };
  }

  const content = message.content.flatMap((part): object[] => {
    if (part.type !== 'tool_call') {
      return part.type === 'text' ? [part] : [];
    }

    const [call] = toClaudeCalls({ name: part.name, args: argumentsOf(part) ?? {} }, root);

    return [{ type: 'tool_use', id: part.id, name: call?.name ?? part.name, input: call?.args ?? {} }];
  });

  return { role: 'assistant', model: message.origin.model, content };
}

export class ClaudeFiles {
  private readonly folder: string;
  /** By chat, how much of its log the transcript holds, and the id of the last row. */
  private readonly written = new Map<string, { bytes: number; lastRow: string | null }>();

  constructor({ data }: Directories) {
    this.folder = join(data, 'hooks', randomUUID());
  }

  /** The path of the chat's messages so far, in Claude Code's format. Only what is new is converted. */
  transcriptOf({ id, file, settings }: Chat, keys: readonly string[]): string {
    const path = this.pathOf(`${id}.jsonl`);
    const state = (existsSync(path) && this.written.get(id)) || { bytes: 0, lastRow: null };
    const added = existsSync(file.path) ? linesAfter(file.path, state.bytes) : Buffer.alloc(0);
    const cwd = settings?.workspace ?? '/';
    let rows = '';

    for (const line of added.toString().split('\n')) {
      const entry = parseLine(line);

      if (entry?.type === 'message') {
        const message = claudeMessageOf(entry.message, cwd);
        const row = {
          parentUuid: state.lastRow,
          isSidechain: false,
          type: message.role,
          message,
          ...(entry.message.role === 'user' && entry.message.note && { isMeta: true }),
          uuid: randomUUID(),
          timestamp: JSON.parse(line).at,
          cwd,
          sessionId: id,
        };

        rows += `${JSON.stringify(row, (_, value) => (typeof value === 'string' ? concealKeys(value, keys) : value))}\n`;
        state.lastRow = row.uuid;
      }
    }

    appendFileSync(path, rows, { mode: 0o600 });
    this.written.set(id, { ...state, bytes: state.bytes + added.length });

    return path;
  }

  /** Where a hook at the start of a chat may write variables. */
  newEnvFile(): { path: string; wasWritten(): boolean } {
    const path = this.pathOf(`${randomUUID()}.sh`);

    return { path, wasWritten: (): boolean => Boolean(statSync(path, { throwIfNoEntry: false })?.size) };
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private pathOf(name: string): string {
    if (!existsSync(this.folder)) {
      prepareScratch(this.folder);
    }

    return join(this.folder, name);
  }
}
