/** Puts a model's names for tools and arguments into our own sentences, and never into what they quote. */
import { conversionOf, type Shape } from './shape.ts';

export type Words = Record<string, string>;

/** A numbered line of a file, or text in quotes. */
const QUOTED = /^\d+\t.*|`.*`|"[^"\n]*"/;
/** Only these names of arguments are no ordinary words. */
const CODE_WORD = /[A-Z_]|^(filepath|cwd)$/;
const ADVICE = /^\[.*\.\]$/;

export function reword(text: string, words: Words): string {
  const phrases = Object.keys(words)
    .sort((first, second) => second.length - first.length)
    .map((phrase) => phrase.replace(/[^\w ]/g, '\\$&'));
  // A name that is part of a path is that file's.
  const pattern = new RegExp(`${QUOTED.source}|(?<![\\w./-])(${phrases.join('|')})(?![\\w/-]|\\.\\w)`, 'gm');

  return phrases.length === 0 ? text : text.replace(pattern, (found, phrase) => words[phrase] ?? found);
}

export function rewordAdvice(text: string, words: Words): string {
  if (!text.endsWith('.]')) {
    return text;
  }

  const lines = text.split('\n');
  const lastOfData = lines.findLastIndex((line) => !ADVICE.test(line));

  return lines.map((line, index) => (index > lastOfData ? reword(line, words) : line)).join('\n');
}

/** The shape's name for each path among our arguments. */
function namesIn({ parameters }: Shape): [ours: string, theirs: string][] {
  return Object.entries(parameters).map(([name, parameter]) => [conversionOf(parameter).to ?? name, name]);
}

export function wordsOf(shape: Shape | undefined): Words {
  const names = (shape ? namesIn(shape) : []).map(([path, name]) => [path.split('.').at(-1) ?? '', name]);

  return { ...Object.fromEntries(names.filter(([ours = '']) => CODE_WORD.test(ours))), ...shape?.phrases };
}

/** A problem opens with its argument's path in backticks, and may end with the list of parameters. */
export function restateProblem(problem: string, shape: Shape): string {
  const names = new Map(namesIn(shape));

  return problem
    .replace(/^`([\w.]+)`(?! is not a)/, (_, path) => `\`${names.get(path) ?? path}\``)
    .replace(/\(they are .*\)$/, `(they are ${Object.keys(shape.parameters).join(', ')})`);
}
