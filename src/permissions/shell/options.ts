/** Splits arguments into options and operands, as getopt does. */
import type { Argument } from './parts.ts';

interface Option {
  /** `-o` or `--output`. A cluster such as `-rf` gives one option for each letter. */
  name: string;
  value?: Argument;
}

export interface ParsedArguments {
  options: Option[];
  operands: Argument[];
  /** The options among `names`, which are separated by spaces. A long one may have been cut short. */
  find(names: string | undefined): Option[];
  has(names: string | undefined): boolean;
  values(names: string | undefined): Argument[];
}

export function listOf(names: string | undefined): string[] {
  return names?.split(/\s+/).filter(Boolean) ?? [];
}

/** `valued` names the options that take a value. With `stopAtOperand`, all from the first operand on is one. */
export function parseArguments(
  args: readonly Argument[],
  valued: string | undefined,
  stopAtOperand = false,
): ParsedArguments {
  const takesValue = listOf(valued);
  const options: Option[] = [];
  const operands: Argument[] = [];
  const queue = args[Symbol.iterator]();
  let optionsHaveEnded = false;

  for (const argument of queue) {
    const { value = '' } = argument;
    const from = (offset: number): Argument => ({ ...argument, value: value.slice(offset) });

    if (optionsHaveEnded || !/^-./s.test(value)) {
      operands.push(argument);
      optionsHaveEnded ||= stopAtOperand;
    } else if (value === '--') {
      optionsHaveEnded = true;
    } else if (value.startsWith('--')) {
      const [name = ''] = value.split('=', 1);
      const detached = name === value && takesValue.includes(name) ? queue.next().value : undefined;

      options.push({ name, value: name === value ? detached : from(name.length + 1) });
    } else {
      for (let index = 1; index < value.length; index += 1) {
        const name = `-${value[index]}`;

        if (takesValue.includes(name)) {
          options.push({ name, value: index + 1 < value.length ? from(index + 1) : queue.next().value });
          break;
        }

        options.push({ name });
      }
    }
  }

  function find(names: string | undefined): Option[] {
    const wanted = listOf(names);

    return options.filter(({ name }) =>
      wanted.some((each) => each === name || (each.startsWith(name) && name.startsWith('--'))),
    );
  }

  return {
    options,
    operands,
    find,
    has: (names: string | undefined): boolean => find(names).length > 0,
    values: (names: string | undefined): Argument[] => find(names).flatMap(({ value }) => value ?? []),
  };
}
