/** How another agent spells one of our tools, as data, and the translation both ways. */
import { isRecord } from '../../platform/records.ts';

export type Arguments = Record<string, unknown>;

export interface PlainCall {
  name: string;
  args: Arguments;
}

/** An argument that is more than another name for one of ours. */
export interface Conversion {
  /** Where it goes among our arguments. Without this it asks for nothing, and is dropped. */
  to?: string;
  /** What the model is shown, where that differs from our parameter. */
  schema?: Record<string, unknown>;
  /** Although ours is optional. */
  isRequired?: true;
  /** Throws, in words that follow the argument's name, for a value that it cannot take. */
  read?(value: unknown, given: Arguments): unknown;
  write?(value: unknown, args: Arguments): unknown;
}

/** A string is the path of our argument, such as `edits.0.oldText`. */
export type Parameter = string | Conversion;

export interface Shape {
  name: string;
  /** Our name for it. */
  tool: string;
  /** In place of our tool's. */
  description?: string;
  parameters: Record<string, Parameter>;
  /** Taken, but not offered. So is each argument of our own tool. */
  accepts?: Record<string, Parameter>;
  /** Our arguments, where the call leaves them out. */
  defaults?(given: Arguments): Arguments;
  /** For a name that several shapes have, or our own tool too. Of those that fit, the first counts. */
  fits?(given: Arguments): boolean;
  /** Advice in our tool's messages that does not hold for this shape, and what to say instead. */
  phrases?: Record<string, string>;
}

export const IGNORED: Conversion = {};

export function conversionOf(parameter: Parameter): Conversion {
  return typeof parameter === 'string' ? { to: parameter } : parameter;
}

export function readFlag(value: unknown): boolean {
  if (!['true', 'false'].includes(String(value))) {
    throw new Error('must be true or false');
  }

  return String(value) === 'true';
}

/** Our `occurrence`, as a flag for every match. */
export const EVERY_MATCH: Conversion = {
  to: 'edits.0.occurrence',
  schema: { type: 'boolean', description: 'Replace every match' },
  read: (value) => (readFlag(value) ? 0 : undefined),
  write: (occurrence) => occurrence === 0 || undefined,
};

export const NEGATED: Conversion = {
  read: (value) => !readFlag(value),
  write: (value) => (value === undefined ? undefined : !value),
};

export const FILE_PATTERN: Conversion = { to: 'glob', isRequired: true };

export function hasAnyOf(...names: string[]): NonNullable<Shape['fits']> {
  return (given): boolean => names.some((name) => name in given);
}

function valueAt(args: Arguments, path: string): unknown {
  return path.split('.').reduce<unknown>((within, key) => Object(within)[key], args);
}

function setAt(args: Arguments, path: string, value: unknown): void {
  const [key = path, , inner] = path.split('.');

  args[key] = inner ? [{ ...Object(valueAt(args, `${key}.0`)), [inner]: value }] : value;
}

/** An argument that the shape does not know is passed on, for our tool to take or refuse. */
export function toOurs(shape: Shape, given: Arguments): { args: Arguments; problems: string[] } {
  const known = new Map(Object.entries({ ...shape.parameters, ...shape.accepts }));
  const args = Object.fromEntries(Object.entries(given).filter(([name]) => !known.has(name)));
  const problems: string[] = [];

  for (const [name, parameter] of known) {
    const { to, read, isRequired } = conversionOf(parameter);

    try {
      const sent = given[name] ?? undefined;

      if (sent === undefined && isRequired) {
        throw new Error('is missing');
      }

      const value = read && sent !== undefined ? read(sent, given) : sent;

      if (to && value !== undefined) {
        if ((valueAt(args, to) ?? value) !== value || (to.includes('.') && 'edits' in given)) {
          throw new Error('contradicts another argument');
        }

        setAt(args, to, value);
      }
    } catch (error) {
      problems.push(`\`${name}\` ${(error as Error).message}`);
    }
  }

  for (const [path, value] of Object.entries(shape.defaults?.(given) ?? {})) {
    setAt(args, path, valueAt(args, path) ?? value);
  }

  return { args, problems };
}

export function toTheirs({ parameters }: Shape, args: Arguments): Arguments {
  const entries = Object.entries(parameters).map(([name, parameter]) => {
    const { to, write } = conversionOf(parameter);
    const value = to && valueAt(args, to);

    return [name, write ? write(value, args) : value];
  });

  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** For a list of objects whose keys are spelled otherwise. What is no such list is left for our tool to refuse. */
export function eachItem(convert: (item: Arguments) => unknown): NonNullable<Conversion['read']> {
  return (list): unknown =>
    Array.isArray(list) ? list.map((item) => (isRecord(item) ? convert(item) : item)) : list;
}
