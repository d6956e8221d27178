/** A price such as `$5.00` or `$10` is no placeholder. */
const PLACEHOLDER = /(\\?)\$(ARGUMENTS\b|[1-9](?![.,]?\d))/g;
const WORD = /"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g;

/** Arguments are never searched for placeholders themselves. A template with no place for them gets them at its end. */
export function fillTemplate(template: string, argument: string): string {
  const words = [...argument.matchAll(WORD)].map(
    ([word, doubleQuoted, singleQuoted]) => doubleQuoted ?? singleQuoted ?? word,
  );
  const hasPlace = [...template.matchAll(PLACEHOLDER)].some(([, backslash]) => !backslash);
  const filled = template.replace(PLACEHOLDER, (_whole, backslash: string, name: string) => {
    if (backslash) {
      return `$${name}`;
    }

    return name === 'ARGUMENTS' ? argument : (words[Number(name) - 1] ?? '');
  });

  return hasPlace || argument === '' ? filled : `${filled}\n\n${argument}`;
}
