/** For a model that cannot get its change into a call: it prints the whole file, which is then saved for it. */
import type { Turn } from '../../agent/turn.ts';
import type { AssistantMessage } from '../../protocol/messages.ts';
import { randomCallId } from '../../providers/reply.ts';
import type { ShownFile } from './first-look.ts';
import { codeBlocksIn } from './printed-calls.ts';

/** About 1,000 tokens. A small model copies more than that slowly, and badly. */
const MAX_CHARACTERS = 4000;
const MIN_SHARE_OF_LENGTH = 0.8;
const OPENING_WORDS = 3;
const FENCE = '```';

/** With several files it is not known which to ask for, and a fence in the file would end the block. */
export function printableAmong([file, ...others]: readonly ShownFile[]): ShownFile | undefined {
  return file && others.length === 0 && file.text.length <= MAX_CHARACTERS && !file.text.includes(FENCE)
    ? file
    : undefined;
}

export function askForWhole({ chat }: Turn, { filepath }: ShownFile): void {
  chat.addNote(
    `The change was not saved. Call no tool now. Print all of ${filepath} in one code block: ` +
      'what it has now, with the change made. It will be saved for you.',
  );
}

/** The first words of each line that is not indented: roughly, what the file imports and defines. */
function outlineOf(text: string): string[] {
  return (text.match(/^\p{L}.*/gmu) ?? []).map((line) =>
    (line.match(/[\p{L}_][\p{L}\d_]*/gu) ?? []).slice(0, OPENING_WORDS).join(' '),
  );
}

/** Asked for all of a file, a model may still print only the part that it changed. */
function isWhole(printed: string, { text }: ShownFile): boolean {
  const outline = new Set(outlineOf(printed));

  return (
    printed.length >= text.length * MIN_SHARE_OF_LENGTH && outlineOf(text).every((line) => outline.has(line))
  );
}

/** The call that is added passes the rules like any other. */
export function withPrintedFile(turn: Turn, file: ShownFile, reply: AssistantMessage): AssistantMessage {
  const [content, ...others] = reply.stop === 'end' ? codeBlocksIn(reply) : [];

  if (!content || others.length > 0 || !isWhole(content, file)) {
    return reply;
  }

  const args = JSON.stringify({ filepath: file.filepath, content });

  return turn.dialect.understand({
    ...reply,
    content: [
      ...reply.content,
      { type: 'tool_call', id: randomCallId(), name: 'write_file', arguments: args },
    ],
  });
}
