import { expect, test } from 'vitest';
import { problemsOf } from '../scripts/check-imports.ts';

const problems = (imports: Record<string, string[]>) => problemsOf(new Map(Object.entries(imports)));

test('imports that point down, and into a feature through its index, pass', () => {
  expect(
    problems({
      'cli/a.ts': ['features/mcp/index.ts'],
      'features/mcp/index.ts': ['features/mcp/b.ts', 'engine/c.ts'],
    }),
  ).toEqual([]);
});

test.each([
  ['point down', { 'engine/a.ts': ['features/mcp/index.ts'] }],
  ['point down', { 'config/a.ts': ['providers/b.ts'] }],
  ['only Client', { 'frontends/run/a.ts': ['engine/b.ts'] }],
  ['through its index.ts', { 'features/web/a.ts': ['features/mcp/b.ts'] }],
  ['A circle', { 'agent/a.ts': ['agent/b.ts'], 'agent/b.ts': ['agent/a.ts'] }],
  ['A circle', { 'agent/a.ts': ['agent/log/b.ts'], 'agent/log/c.ts': ['agent/d.ts'] }],
  [
    'A circle',
    { 'features/a/x/b.ts': ['features/c/index.ts'], 'features/c/y/d.ts': ['features/a/index.ts'] },
  ],
])('the check says "%s" of %j', (words, imports) => {
  expect(problems(imports)).toContainEqual(expect.stringContaining(words));
});
