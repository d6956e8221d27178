/** Rust keeps tests inside source files, where the proof must tell them from the code. */

const TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\[^']+|\\'|[^'\\])'|#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*test\b)|[{}[\]();]/gu;

/** `tests` are the top-level items under `#[cfg(test)]` or `#[test]`, and `code` is the rest. */
export function splitRust(source: string): { code: string; tests: string } {
  const parts = { code: '', tests: '' };
  let depth = 0;
  let copiedTo = 0;
  let isInTest = false;

  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (token.startsWith('#') && depth === 0 && !isInTest) {
      // The attributes and documentation above it belong to the same item.
      const before = source.slice(copiedTo, index).replace(/(?:^[ \t]*(?:#\[|\/\/\/).*\n)+$(?![\s\S])/m, '');

      parts.code += before;
      copiedTo += before.length;
      isInTest = true;
    }

    if (!/^[/"'br]/.test(token)) {
      depth += token.replace(/[^{[(]/g, '').length - token.replace(/[^}\])]/g, '').length;
    }

    // The braces of a `use` do not end it.
    if (isInTest && depth === 0 && (token === ';' || (token === '}' && source[index + 1] !== ';'))) {
      parts.tests += `${source.slice(copiedTo, index + 1)}\n`;
      copiedTo = index + 1;
      isInTest = false;
    }
  }

  return { code: `${(parts.code + source.slice(copiedTo)).trimEnd()}\n`, tests: parts.tests };
}
