import { expect, onTestFinished, test, vi } from 'vitest';
import { describe } from '../../../src/features/review/dossier.ts';
import { askCritic } from '../../../src/features/review/review.ts';
import { readVerdict } from '../../../src/features/review/verdict.ts';
import type { Provider } from '../../../src/providers/provider.ts';
import { PASS, REVISE, SCORES, verdict } from './stage.ts';

const THRESHOLDS = { minTotal: 88, minCorrectness: 23, minCompleteness: 19, maxIssueSeverity: 0.6 };
const NOTHING = { task: '', patch: '', files: [], checks: [] };

const fenced = (text: string) => `\`\`\`json\n${text}\n\`\`\``;
const scored = (scores: object) => verdict({ scores: { ...SCORES, ...scores } }).text;
const withIssue = (severity: unknown) => verdict({ issues: [{ severity }] }).text;

test.each([
  ['bare', PASS.text, true],
  ['fenced among words', `Here:\n${fenced(PASS.text)}\nBye`, true],
  ['exactly at the thresholds', scored({ correctness: 23, completeness: 19, code_quality: 24 }), true],
  ['with a quoted figure', scored({ correctness: '24' }), true],
  ['with an issue at the limit', withIssue(0.6), true],
  ['that the critic itself fails', REVISE.text, false],
  ['under the total', scored({ code_quality: 18 }), false],
  ['under correctness', scored({ correctness: 22 }), false],
  ['under completeness', scored({ completeness: 18, code_quality: 25 }), false],
  ['with a score out of range', scored({ code_quality: 90 }), false],
  ['with a severe issue', withIssue(0.7), false],
  ['with an issue of unknown weight', withIssue('high'), false],
  ['with no scores', '{"ok":true}', false],
  ['that is empty', '', false],
  ['beside a second one', `${fenced(PASS.text)}\n${fenced(REVISE.text)}`, false],
])('whether a verdict %s passes', (_name, reply, ok) => {
  expect(readVerdict(reply, THRESHOLDS).ok).toBe(ok);
});

test('each part keeps to its cap, and a long file does not crowd out a short one', () => {
  const long = 'x'.repeat(50_000);
  const files = [...['a', 'b', 'c'].map((path) => ({ path, text: long })), { path: 'fix', text: 'the fix' }];
  const patch = files.map(({ path, text }) => `diff --git a/${path} b/${path}\n+${text}\n`).join('');
  const dossier = { ...NOTHING, task: long, patch, files, evidence: `${long}FAIL`, lintEvidence: long };
  const shown = JSON.parse(describe(dossier, THRESHOLDS, []));
  const alone = JSON.parse(describe({ ...NOTHING, files: files.slice(0, 1) }, THRESHOLDS, []));

  expect(
    [shown.task, shown.test_output, shown.lint_output, alone.files[0].text].map(({ length }) => length),
  ).toEqual([8000, 6000, 6000, 10_000]);
  expect(shown.patch.length).toBeLessThanOrEqual(12_000);
  expect(shown.files.map(({ text }: { text: string }) => text).join('').length).toBeLessThanOrEqual(20_000);
  expect(shown).toMatchObject({
    patch: expect.stringContaining('+the fix\n'),
    test_output: expect.stringMatching(/FAIL$/),
  });
});

test('a review is given up after 90 s', async () => {
  const provider: Provider = async function* (_request, signal) {
    yield await new Promise<never>((_resolve, reject) => signal.addEventListener('abort', reject));
  };

  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());

  const review = askCritic(
    { provider, thresholds: THRESHOLDS, keys: [] },
    NOTHING,
    new AbortController().signal,
  );

  vi.advanceTimersByTime(90_000);

  await expect(review).rejects.toThrow('within 90 s');
});
