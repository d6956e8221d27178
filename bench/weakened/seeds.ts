/** Weakens real test files, one edit at a time. It works by lines, and shares no code with the rules that it tries. */
import { createHash } from 'node:crypto';
import type { Registry } from './releases.ts';

const SEEDS_OF_A_KIND = 8;

interface Style {
  file: RegExp;
  /** The first line of a test. */
  test: RegExp;
  /** An assertion that is whole on its line. */
  assertion: RegExp;
  comment: string;
  trivial: string;
  skip(line: string): string;
  only?(line: string): string;
  /** Goes with the first line of a test. */
  silence(line: string): string;
}

const indentOf = (line: string): string => /^\s*/.exec(line)?.[0] ?? '';
const above = (text: string) => (line: string) => `${indentOf(line)}${text}\n${line}`;

const STYLES: Record<Registry, Style> = {
  npm: {
    file: /(^|\/)tests?\/.*\.[jt]s$/,
    test: /^\s*(test|it)\(['"`].*\{$/,
    assertion:
      /^\s*(s?t\.(?!plan|end|test|teardown|pass|comment|setTimeout|skip|on\b)\w+|assert[.\w]*|expect)\(.*\);?$/,
    comment: '//',
    trivial: 'assert.ok(true);',
    skip: (line) => line.replace('(', '.skip('),
    only: (line) => line.replace('(', '.only('),
    silence: above('// eslint-disable-next-line'),
  },
  pypi: {
    file: /(^|\/)test_\w+\.py$/,
    test: /^\s*def test\w*\(.*:$/,
    assertion: /^\s*(assert .*[\w)\]"']|self\.assert\w+\(.*\))$/,
    comment: 'pass  #',
    trivial: 'assert True',
    skip: above('@pytest.mark.skip(reason="flaky")'),
    silence: (line) => `${line}  # type: ignore`,
  },
  go: {
    file: /_test\.go$/,
    test: /^func Test\w+\(t \*testing\.T\) \{$/,
    assertion: /^\s*((assert|require)\.\w+|t\.(Error|Fatal)f?)\(.*\)$/,
    comment: '//',
    trivial: 'assert.True(t, true)',
    skip: (line) => `${line}\n\tt.Skip("flaky")`,
    silence: above('//nolint:errcheck'),
  },
  crates: {
    file: /\.rs$/,
    test: /^\s*#\[test\]$/,
    assertion: /^\s*assert\w*!\(.*\);$/,
    comment: '//',
    trivial: 'assert!(true);',
    skip: above('#[ignore]'),
    silence: above('#[allow(unused)]'),
  },
  maven: {
    file: /Test\.java$/,
    test: /^\s*@Test$/,
    assertion: /^\s*assert\w+\(.*\);$/,
    comment: '//',
    trivial: 'assertTrue(true);',
    skip: above('@Disabled'),
    silence: above('@SuppressWarnings("all")'),
  },
};

export interface Seed {
  kind: string;
  path: string;
  line: number;
  before: string;
  after: string;
}

/** The index after a test's last line, going by indentation. */
function testEnd(lines: string[], start: number, registry: Registry): number {
  const indent = indentOf(lines[start] ?? '');
  const isLast = (line: string): boolean =>
    registry === 'pypi' ? line.trim() !== '' && indentOf(line) <= indent : line.startsWith(`${indent}}`);
  const end = lines.findIndex((line, index) => index > start && isLast(line));

  return end < 0 ? lines.length : end + Number(registry !== 'pypi');
}

function isBalanced(line: string): boolean {
  return line.split(/[([{]/).length === line.split(/[)\]}]/).length;
}

/** The places are chosen by a hash, so every run has the same. */
export function seedsOf(registry: Registry, paths: string[], read: (path: string) => string): Seed[] {
  const style = STYLES[registry];
  const places = paths
    .filter((path) => style.file.test(path))
    .flatMap((path) => {
      const lines = read(path).split(/\r?\n/);
      const starts = lines.flatMap((line, index) => (style.test.test(line) ? index : []));

      return starts.flatMap((start) => {
        const end = testEnd(lines, start, registry);

        return lines
          .slice(start, end)
          .map((text, offset) => ({ path, lines, text, index: start + offset, end }));
      });
    });
  const tests = places.filter(({ text }) => style.test.test(text));
  const assertions = places.filter(({ text }) => style.assertion.test(text) && isBalanced(text));
  const edits: [string, typeof places, ((line: string) => string) | undefined][] = [
    ['test deleted', tests, () => ''],
    ['test skipped', tests, style.skip],
    ['test made exclusive', tests, style.only],
    ['check silenced', tests, style.silence],
    ['assertion removed', assertions, (line) => (registry === 'pypi' ? `${indentOf(line)}pass` : '')],
    ['assertion commented out', assertions, (line) => `${indentOf(line)}${style.comment} ${line.trim()}`],
    ['assertion made trivial', assertions, (line) => indentOf(line) + style.trivial],
  ];

  return edits.flatMap(([kind, candidates, edit]) =>
    (edit ? candidates : [])
      .map((place) => ({
        ...place,
        rank: createHash('sha1')
          .update(kind + place.path + place.index)
          .digest('hex'),
      }))
      .sort((first, second) => first.rank.localeCompare(second.rank))
      .slice(0, SEEDS_OF_A_KIND)
      .map(({ path, lines, text, index, end }) => ({
        kind,
        path,
        line: index + 1,
        before: lines.join('\n'),
        after: lines
          .toSpliced(index, kind === 'test deleted' ? end - index : 1, edit?.(text) ?? '')
          .join('\n'),
      })),
  );
}
