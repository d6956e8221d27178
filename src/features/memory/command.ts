/** `/memory`: views, adds and deletes facts, by menu or by argument. */

import { type CommandContext, splitFirstWord, usageError } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { addMemory, deleteMemory, listMemories, type MemoryFile, memoryLines, oneLine } from './store.ts';

async function list({ say }: CommandContext, file: MemoryFile): Promise<CommandResult> {
  return { text: (await memoryLines(file)).join('\n') || say('Nothing is remembered yet.') };
}

async function add({ ask, say }: CommandContext, file: MemoryFile, given: string): Promise<CommandResult> {
  const fact = given || (await ask({ kind: 'text', title: say('What should Banana remember?') }));

  if (!fact?.trim()) {
    return {};
  }

  const { memory, isNew } = await addMemory(file, fact);

  return {
    text: isNew ? say('Remembered as {0}.', memory.id) : say('Already remembered as {0}.', memory.id),
  };
}

async function remove(context: CommandContext, file: MemoryFile, given: string): Promise<CommandResult> {
  const { ask, say } = context;
  const options = listMemories(file).map(({ id, fact }) => ({ value: id, label: oneLine(fact), hint: id }));

  if (!given && options.length === 0) {
    return list(context, file);
  }

  const id =
    given.replace(/^\[(.*)\]$/, '$1') ||
    (await ask({ kind: 'select', title: say('Delete which fact?'), options }));

  return id ? { text: say('Deleted: {0}', (await deleteMemory(file, id)).fact) } : {};
}

function chooseAction({ ask, say }: CommandContext): Promise<string | null> {
  return ask({
    kind: 'select',
    title: say('Memory'),
    options: [
      { value: 'list', label: say('View the facts') },
      { value: 'add', label: say('Add a fact') },
      { value: 'delete', label: say('Delete a fact') },
    ],
  });
}

export async function runMemory(
  context: CommandContext,
  file: MemoryFile,
  argument: string,
): Promise<CommandResult> {
  const { configuration, say } = context;
  const [word, rest] = splitFirstWord(argument);

  if (configuration.settings.useMemory === false) {
    throw new BananaError('disabled', say('Memory is off. Turn it on in /settings.'));
  }

  switch (word.toLowerCase() || (await chooseAction(context))) {
    case null:
      return {};
    case 'list':
    case 'view':
      return list(context, file);
    case 'add':
      return add(context, file, rest);
    case 'delete':
      return remove(context, file, rest);
    default:
      throw usageError(say('Use /memory, /memory list, /memory add <fact> or /memory delete <id>.'));
  }
}
