import { expect, test } from 'vitest';
import { pairProblems } from '../../../src/features/diagnostics/problems.ts';

/** Each line that holds `bad` has an error. */
function state(lines: string, message = 'wrong') {
  const problems = lines
    .split('|')
    .flatMap((source, index) =>
      source.includes('bad')
        ? { path: 'a', line: index + 1, column: source.indexOf('bad') + 1, code: '1', message }
        : [],
    );

  return { text: lines.replaceAll('|', '\n'), problems };
}

test.each([
  ['lines are added above it', state('a|bad'), state('x|y|a|bad'), []],
  ['a twin is added above it', state('a|b|bad'), state('bad|a|b|bad'), [1]],
  ['a twin is added below it', state('bad|a|b'), state('bad|a|b|bad'), [4]],
  ['its line is rewritten', state('a|bad(1)|b'), state('a|  bad(2)|b'), []],
  ['its line is moved', state('bad|a|b|c'), state('a|b|c|  bad'), []],
  ['only its wording changes', state('a|bad'), state('b|bad', 'still wrong'), []],
  ['it is mended and made again elsewhere', state('bad(1)|a|b'), state('good|a|b|bad(2)'), [4]],
])('an old error is told from a new one when %s', (_, before, after, lines) => {
  const pairs = pairProblems(before, after);

  expect(after.problems.filter((problem) => !pairs.has(problem)).map(({ line }) => line)).toEqual(lines);
});
