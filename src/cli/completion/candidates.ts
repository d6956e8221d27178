/** Works out from the command line's grammar what may come next. */
import type { Command, Option } from 'commander';

type Candidate = [word: string, description?: string];

/** The shell lists files and directories itself. */
type Completions = Candidate[] | 'file' | 'directory';

interface Cursor {
  command: Command;
  /** How many of the command's arguments have been given. */
  position: number;
  /** The option just before, if it can take a value. */
  option?: Option;
}

function optionWithValue(command: Command, flag: string): Option | undefined {
  return command.options.find(
    ({ long, short, required, optional }) => (flag === long || flag === short) && (required || optional),
  );
}

function isValueOf(option: Option | undefined, word: string): option is Option {
  return option !== undefined && (option.required || !word.startsWith('-'));
}

function advance(cursor: Cursor, word: string): Cursor {
  const { command, position, option } = cursor;

  // Bash makes three words of `--name=value`.
  if (word === '=') {
    return cursor;
  }

  if (isValueOf(option, word) || (word === 'help' && command.commands.length > 0)) {
    return { command, position };
  }

  if (word.startsWith('-')) {
    return { command, position, option: optionWithValue(command, word) };
  }

  const inner = position === 0 && command.commands.find((candidate) => candidate.name() === word);

  return inner ? { command: inner, position: 0 } : { command, position: position + 1 };
}

function valuesOf(option: Option | undefined): Completions {
  const [, placeholder] = /[<[](\w+)/.exec(option?.flags ?? '') ?? [];

  if (placeholder === 'path' || placeholder === 'directory') {
    return placeholder === 'path' ? 'file' : 'directory';
  }

  return (option?.argChoices ?? (placeholder === 'boolean' ? ['true', 'false'] : [])).map((word) => [word]);
}

function offerAt({ command, position, option }: Cursor, current: string): Completions {
  const help = command.createHelp();

  if (isValueOf(option, current)) {
    return valuesOf(option);
  }

  if (current.startsWith('-')) {
    return help
      .visibleOptions(command)
      .flatMap(({ long, description }) => (long ? [[long, description]] : []));
  }

  const commands = position === 0 ? help.visibleCommands(command) : [];

  return [
    ...commands.map((inner): Candidate => [inner.name(), inner.description()]),
    ...(command.registeredArguments[position]?.argChoices ?? []).map((word): Candidate => [word]),
  ];
}

/**
 * `words` follow the program's name, and the last is the one being typed. The answer's first line is `file`,
 * `directory` or `words`. Each line after it is a word, then perhaps a tab and its description.
 */
export function completionsFor(grammar: Command, words: string[]): string {
  const cursor = words.slice(0, -1).reduce(advance, { command: grammar, position: 0 });
  const last = words.at(-1) ?? '';
  const [joined, flag = ''] = /^(--[^=]*)?=/.exec(last) ?? [];
  const current = last.slice(joined?.length);
  const offer = flag ? valuesOf(optionWithValue(cursor.command, flag)) : offerAt(cursor, current);

  if (typeof offer === 'string') {
    return `${offer}\n`;
  }

  const lines = offer.filter(([word]) => word.startsWith(current)).map((candidate) => candidate.join('\t'));

  return `${['words', ...lines].join('\n')}\n`;
}
