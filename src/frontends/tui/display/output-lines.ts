import { cleanText } from './layout.ts';

/** Lines as a terminal would leave them: a progress bar keeps only what follows its last carriage return. */
export function outputLines(output: string): string[] {
  const text = output.trimEnd();

  return text === ''
    ? []
    : text.split('\n').map((line) => cleanText(line.trimEnd().split('\r').at(-1) ?? ''));
}
