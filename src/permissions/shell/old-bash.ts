/**
 * The bash of macOS, 3.2, finds the end of `$(…)` by counting brackets and quotes, even those in a here-document or
 * a `case`. So what is only text to a newer bash, and to our parser, may be a command there.
 */

const PARSED_APART = /<<|#|\bcase\b/;
const CLOSERS: Record<string, string> = { '(': ')', "'": "'", '"': '"', '`': '`' };

/** The index of the bracket that closes the one at index 1, or -1. */
function countedEnd(text: string, skipsComments: boolean): number {
  const awaited = [')'];

  for (let index = 2; index < text.length; index += 1) {
    const character = text.charAt(index);
    const previous = text.charAt(index - 1);
    const closer = awaited.at(-1);
    const opensInString = closer === '"' && (character === '`' || previous + character === '$(');

    if (character === closer) {
      awaited.pop();
    } else if (character === '\\' && closer !== "'") {
      index += 1;
    } else if (skipsComments && closer === ')' && character === '#' && /\s/.test(previous)) {
      index = `${text}\n`.indexOf('\n', index);
    } else if (closer === ')' || opensInString) {
      awaited.push(...(CLOSERS[character] ?? []));
    }

    if (awaited.length === 0) {
      return index;
    }
  }

  return -1;
}

/** `text` is a whole `$(…)` or `<(…)`. True too where the counting is in doubt. */
export function endsElsewhereInOldBash(text: string): boolean {
  if (text[1] !== '(' || !PARSED_APART.test(text)) {
    return false;
  }

  // Joined lines can make the word that ends a here-document, and `$'…'` has escapes of its own.
  return (
    /\\\n|\$'/.test(text) ||
    [true, false].some((skipsComments) => countedEnd(text, skipsComments) !== text.length - 1)
  );
}
