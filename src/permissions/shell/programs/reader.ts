/** Makes a row for a program that only reads, unless certain options say otherwise. */
import type { Call } from '../call.ts';
import { listOf, type ParsedArguments, parseArguments } from '../options.ts';
import { type Argument, literal } from '../parts.ts';
import { type Program, prefixOf } from './program.ts';

/** Options are listed in strings, separated by spaces. */
export interface Reading {
  /** What the operands are: no files at all, files whose names are looked at, or files that are read. */
  operands: 'text' | 'list' | 'read';
  /** Options whose value is no file. */
  valued?: string;
  /** Options whose value is a file that is read. */
  inputs?: string;
  /** Options whose value is a file that is written. */
  outputs?: string;
  /** Options whose value is a command. */
  commands?: string;
  /** Options that make it do more than read its operands. */
  unsafe?: string;
  /** More operands than this make it write. */
  maxOperands?: number;
  /** The first operand is a pattern or script, unless one of these options gives it. */
  patternOptions?: string;
  /** With `patternOptions`, every long option without a value: an unknown one could shift the operands. */
  switches?: string;
  /** For a recursive call, the options with which ripgrep lists the files that it reads. */
  tree?(parsed: ParsedArguments): string[] | undefined;
  /** Looks at what the fields above cannot describe. */
  also?(call: Call, parsed: ParsedArguments, files: Argument[]): void;
}

export function examineReading(call: Call, args: Argument[], reading: Reading): void {
  const { operands, valued, inputs, outputs, commands, unsafe, patternOptions } = reading;
  const withValue = [valued, inputs, outputs, commands].join(' ');
  const parsed = parseArguments(args, withValue);
  const known = listOf(`${withValue} ${reading.switches ?? ''}`);
  const unknown = parsed.options.filter(({ name }) => name.startsWith('--') && !known.includes(name));
  const isShifty = patternOptions !== undefined && unknown.length > 0;
  const hasPattern = parsed.options.some(({ name }) => listOf(patternOptions).includes(name));
  const skipped = patternOptions === undefined || hasPattern || isShifty ? 0 : 1;
  const files = parsed.operands.slice(skipped);
  const treeOptions = reading.tree?.(parsed);
  // An option that is known in full is not short for a longer one.
  const among = (names?: string): ParsedArguments['options'] =>
    parsed.find(names).filter(({ name }) => listOf(names).includes(name) || !known.includes(name));
  const valuesOf = (names?: string): Argument[] =>
    among(names).map(({ name, value }) => value ?? { text: name });
  const isOpenEnded = args.some(({ text, value }) => value === undefined && !text.startsWith('<('));
  const hasRiskyOptions = [inputs, outputs, commands, unsafe].some(Boolean);

  call.part.conduct =
    isShifty || (isOpenEnded && (operands !== 'text' || hasRiskyOptions)) ? 'acts' : 'reads';

  if (operands !== 'text') {
    const named = [...files, ...unknown.flatMap(({ value }) => value ?? [])];
    const readsHere = (treeOptions || operands === 'list') && (files.length === 0 || isShifty);

    call.files(readsHere ? [...named, literal('.')] : named, operands, { treeOptions });
  }

  call.files(valuesOf(inputs), 'read');
  call.files(valuesOf(outputs), 'write', { isExtra: true });

  for (const command of valuesOf(commands)) {
    call.caveat('runs another program');
    call.aside(() => call.script(command));
  }

  for (const { name } of among(unsafe)) {
    call.caveat(`does more than read, because of ${name}`);
  }

  if (files.length > (reading.maxOperands ?? files.length)) {
    call.caveat('takes its last operand as something to change');
  }

  reading.also?.(call, parsed, files);
}

export function reader(row: Omit<Program, 'examine'> & Reading): Program {
  return {
    ...row,
    examine(call: Call): void {
      call.part.prefix = prefixOf(call, 0);
      examineReading(call, call.args, row);
    },
  };
}
