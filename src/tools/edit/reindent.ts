/** Carries new text from the indentation that the model used over to the file's. */
import { indentOf, isBlank } from './lines.ts';

const TAB_WIDTH = 4;

/** The indentation of one line in the old text and in the file. */
export interface IndentPair {
  given: string;
  actual: string;
}

function widthOf(indent: string): number {
  return indent.replaceAll('\t', ' '.repeat(TAB_WIDTH)).length;
}

function byDepth(pairs: IndentPair[]): IndentPair[] {
  return pairs.toSorted((first, second) => widthOf(first.given) - widthOf(second.given));
}

/** Whether lines nest the same way on both sides. If not, no translation can be trusted. */
export function nestsAlike(pairs: IndentPair[]): boolean {
  return byDepth(pairs).every((pair, index, sorted) => {
    const before = sorted[index - 1] ?? pair;

    return (
      Math.sign(widthOf(pair.given) - widthOf(before.given)) ===
      Math.sign(widthOf(pair.actual) - widthOf(before.actual))
    );
  });
}

/** The lines as the file would indent them, or undefined if the depth of one is in doubt. */
export function reindent(lines: string[], pairs: IndentPair[], fileUsesTabs: boolean): string[] | undefined {
  if (pairs.every(({ given, actual }) => given === actual)) {
    return lines;
  }

  const known = byDepth(pairs);
  const isIndented = pairs.some(({ actual }) => actual !== '');
  const usesTabs = isIndented ? pairs.some(({ actual }) => actual.includes('\t')) : fileUsesTabs;
  const scale = scaleOf(known, lines.filter((line) => !isBlank(line)).map(indentOf), usesTabs);
  const result = lines.map((line) => {
    if (isBlank(line)) {
      return '';
    }

    const indent = translate(indentOf(line), known, scale, usesTabs);

    return indent === undefined ? undefined : indent + line.slice(indentOf(line).length);
  });

  return result.every((line) => line !== undefined) ? result : undefined;
}

/** How many columns in the file one column of the model's indentation stands for. */
function scaleOf(known: IndentPair[], newIndents: string[], usesTabs: boolean): number {
  const { given, actual } = known[0] ?? { given: '', actual: '' };
  // A step of one column is alignment, as in a block comment, and not a level.
  const deeper = known.find((pair) => widthOf(pair.given) - widthOf(given) > 1);

  if (deeper) {
    return (widthOf(deeper.actual) - widthOf(actual)) / (widthOf(deeper.given) - widthOf(given));
  }

  if (given.includes('\t')) {
    return usesTabs || actual === '' ? 1 : widthOf(actual) / widthOf(given);
  }

  const steps = newIndents.map((indent) => Math.abs(widthOf(indent) - widthOf(given)));
  const smallestStep = steps.reduce((least, step) => (step > 1 ? Math.min(least, step) : least), TAB_WIDTH);

  return usesTabs ? TAB_WIDTH / smallestStep : 1;
}

function translate(
  indent: string,
  known: IndentPair[],
  scale: number,
  usesTabs: boolean,
): string | undefined {
  const anchor = known.findLast(({ given }) => widthOf(given) <= widthOf(indent)) ?? known[0];

  if (!anchor || widthOf(anchor.given) === widthOf(indent)) {
    return anchor?.actual;
  }

  const distance = widthOf(indent) - widthOf(anchor.given);
  const isWholeLevels = (columns: number): boolean => (columns * scale) % (usesTabs ? TAB_WIDTH : 1) === 0;
  const alignment = scale === 1 || (distance !== 1 && isWholeLevels(distance)) ? 0 : 1;
  const width = widthOf(anchor.actual) + (distance - alignment) * scale + alignment;

  if (width < 0 || (scale !== 1 && !isWholeLevels(distance - alignment))) {
    return undefined;
  }

  return usesTabs
    ? '\t'.repeat(Math.floor(width / TAB_WIDTH)) + ' '.repeat(width % TAB_WIDTH)
    : ' '.repeat(width);
}
