/** A patch, file by file. Renames are never asked for, so a header names one path twice. */

const FILE_START = /^(?=diff --git )/m;
const HEADER = /^diff --git (.*)/;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

export function splitByFile(patch: string): string[] {
  return patch.split(FILE_START);
}

/** Git quotes a path as C does, with each byte outside ASCII in octal unless told otherwise. */
function unquoted(quoted: string): string {
  const bytes = Buffer.from(quoted.slice(1, -1))
    .toString('latin1')
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );

  return Buffer.from(bytes, 'latin1').toString();
}

/** The path of one file's diff. Undefined for text that is no such diff. */
export function pathOfDiff(diff: string): string | undefined {
  const both = HEADER.exec(diff)?.[1];
  const second = both?.slice((both.length + 1) / 2);

  return (second?.startsWith('"') ? unquoted(second) : second)?.slice('b/'.length);
}
