export interface DiffLine {
  kind: 'added' | 'removed' | 'context' | 'hunk';
  text: string;
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'context' };

/** The lines of a unified diff without its file names. Only the first two lines can be those. */
export function diffLines(diff: string): DiffLine[] {
  return diff
    .replace(/^--- .*\n\+\+\+ .*\n/, '')
    .replace(/\r?\n$/, '')
    .split(/\r?\n/)
    .map((line) => {
      const kind = KINDS[line.charAt(0)];

      return kind ? { kind, text: line.slice(1) } : { kind: 'hunk', text: line };
    });
}

/** A diff from git, by file. Each part starts at its first hunk, and is empty for a binary file. */
export function filesOfDiff(diff: string): { path: string; diff: string }[] {
  return diff
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .map((part) => {
      const [header = '', ...hunks] = part.split(/(?<=\n)(?=@@ )/);
      const path = /^diff --git .* "?b\/(.*?)"?$/m.exec(header)?.[1] ?? '';

      return { path, diff: hunks.join('') };
    });
}

export function diffSize(diff: string): { added: number; removed: number } {
  const lines = diffLines(diff);
  const count = (wanted: DiffLine['kind']): number => lines.filter(({ kind }) => kind === wanted).length;

  return { added: count('added'), removed: count('removed') };
}
