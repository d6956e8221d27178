/** Which tools the grammar lets a model call next. The prompt lists them all, so that it stays cached. */
import { type ToolSpec, textOf } from '../../protocol/messages.ts';
import type { MessageGroup } from '../history.ts';
import type { ModelInput } from './exchange.ts';

const SHOW_NO_FILE = ['list_directory', 'update_tasks'];

/** Parts after the first are attachments, such as a mentioned file. */
function mayShowFile(turn: MessageGroup): boolean {
  return (
    turn.side === 'user' &&
    (turn.parts.length > 1 ||
      turn.results.some(({ name, isError }) => !isError && !SHOW_NO_FILE.includes(name)))
  );
}

function asksForOccurrence(turn: MessageGroup): boolean {
  return (
    turn.side === 'user' &&
    turn.results.some((result) => result.isError && textOf(result).includes('set occurrence'))
  );
}

/** A small model fills `occurrence` with the line's number, so it has it only once a patch has needed it. */
function withoutOccurrence(tool: ToolSpec): ToolSpec {
  const text = JSON.stringify(tool, (key, value) => (key === 'occurrence' ? undefined : value));

  return tool.name === 'patch_file' ? JSON.parse(text) : tool;
}

/** A patch copies text from a file. Whatever it is told, a small model will invent that text if it is let. */
export function callableTools({ tools, turns }: ModelInput): readonly ToolSpec[] {
  const mustRead = tools.some(({ name }) => name === 'read_file') && !turns.some(mayShowFile);

  const callable = mustRead ? tools.filter(({ name }) => name !== 'patch_file') : tools;

  return turns.some(asksForOccurrence) ? callable : callable.map(withoutOccurrence);
}
