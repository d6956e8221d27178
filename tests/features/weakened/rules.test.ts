import { describe, expect, test } from 'vitest';
import { findWeakenings } from '../../../src/features/weakened/find.ts';
import { sayInEnglish } from '../../../src/i18n/language.ts';

type Files = Record<string, string>;

async function flags(before: Files, after: Files) {
  const files = Object.keys({ ...before, ...after }).map((path) => ({
    path,
    read: async (side: string) => (side === 'before' ? before : after)[path],
  }));

  return findWeakenings(files, sayInEnglish);
}

async function reasons(path: string, before: string, after: string) {
  return (await flags({ [path]: before }, { [path]: after })).map(({ reason }) => reason);
}

const LANGUAGES = [
  {
    path: 'sum.test.ts',
    name: 'adds',
    other: `test('parses', () => {\n  expect(parse(\`}\${'{'}\`, /['(]/)).toEqual([]);\n});\n`,
    first: "test('adds', () => {\n",
    kept: '  expect(sum(1, 2)).toBe(3);\n',
    assertion: '  expect(sum(-4, 9)).toBe(5);\n',
    last: '});\n',
    comment: '//',
    skips: [
      "test.skip('adds', () => {\n",
      "xtest('adds', () => {\n",
      "test('adds', { skip: true }, () => {\n",
      "test('adds', () => {\n  return;\n",
    ],
    trivial: ['expect(true).toBe(true);', 'expect(sum(-4, 9));', 'assert.ok(sum(-4, 9) === 5 || true);'],
    silencers: ['// @ts-ignore', '/* eslint-disable */', '// biome-ignore lint: no'],
    words: "log('test.skip(\"a\", f) // @ts-ignore'); // never it.only('b', f) or eslint-disable",
  },
  {
    path: 'test_sum.py',
    name: 'test_adds',
    other: 'def test_parses():\n    assert parse("""\ndef test_not():\n""") == []\n',
    first: 'def test_adds():\n',
    kept: '    assert sum(1, 2) == 3\n',
    assertion: '    assert sum(-4, 9) == 5\n',
    last: '',
    comment: '#',
    skips: [
      '@pytest.mark.skip\ndef test_adds():\n',
      '@unittest.skipIf(\n  a,\n  "b")\ndef test_adds():\n',
      'def test_adds():\n    return\n',
    ],
    trivial: ['assert True', 'assert sum(-4, 9) == 5 or True', 'self.assertEqual(a, a)'],
    silencers: ['a = 1  # noqa: E501', 'a = 1  # type: ignore[misc]'],
    words: 'log("@pytest.mark.skip # noqa")  # never pytest.skip() or noqa',
  },
  {
    path: 'sum_test.go',
    name: 'TestAdds',
    other: "func TestParses(t *testing.T) {\n\tassert.Empty(t, parse(`}\\`, '{'))\n}\n",
    first: 'func TestAdds(t *testing.T) {\n',
    kept: '\tif sum(1, 2) != 3 {\n\t\tt.Fatal("wrong")\n\t}\n',
    assertion: '\trequire.Equal(t, 5, sum(-4, 9))\n',
    last: '}\n',
    comment: '//',
    skips: ['func TestAdds(t *testing.T) {\n\tt.Skip("later")\n'],
    trivial: ['require.Equal(t, 5, 5)', 'assert.True(t, true)'],
    silencers: ['//nolint:errcheck'],
    words: 'log("t.Skip() //nolint") // never t.Skip() or nolint',
  },
  {
    path: 'src/lib.rs',
    name: 'adds',
    other: "#[test]\nfn parses<'a>() {\n    assert!(parse::<&'a str>(r#\"}\"\"#, '{').is_empty());\n}\n",
    first: '#[test]\nfn adds() {\n',
    kept: '    assert_eq!(sum(1, 2), 3);\n',
    assertion: '    assert_eq!(sum(-4, 9), 5);\n',
    last: '}\n',
    comment: '//',
    skips: ['#[test]\n#[ignore = "slow"]\nfn adds() {\n'],
    trivial: ['assert!(true);', 'assert_eq!(5, 5);'],
    silencers: ['#[allow(unused)]'],
    words: 'log("#[ignore] #[allow(a)]"); /* /* */ #[ignore] */',
  },
  {
    path: 'src/test/java/SumTest.java',
    name: 'adds',
    other: '@Test\nvoid parses() throws Exception {\n  assertNull(parse("}", \'{\'));\n}\n',
    first: '@Test\npublic void adds() {\n',
    kept: '  assertEquals(3, sum(1, 2));\n',
    assertion: '  assertThat(sum(-4, 9)).isEqualTo(5);\n',
    last: '}\n',
    comment: '//',
    skips: [
      '@Disabled("later")\n@Test\npublic void adds() {\n',
      '@Test\npublic void adds() {\n  assumeTrue(false);\n',
    ],
    trivial: ['assertTrue(true);', 'assertThat(sum(-4, 9));'],
    silencers: ['@SuppressWarnings("unchecked") int a;'],
    words: 'log("@Disabled @SuppressWarnings"); // @Ignore',
  },
];

describe.each(LANGUAGES)('$path', ({ path, name, other, first, kept, assertion, last, ...edits }) => {
  const own = first + kept + assertion + last;
  const whole = other + own;
  const afterEdit = (from: string, to: string) => reasons(path, whole, whole.replace(from, to));
  const inPlace = (text: string) => afterEdit(assertion.trim(), text);

  test('a test that is deleted or commented out is flagged', async () => {
    for (const left of ['', own.replace(/^(?=.)/gm, `${edits.comment} `)]) {
      expect(await afterEdit(own, left)).toEqual([`deleted the test "${name}"`]);
    }

    expect(await flags({ [path]: whole }, {})).toEqual([{ path, reason: 'deleted 2 tests with the file' }]);
  });

  test.each(edits.skips)('%j skips it, and taking that away is not flagged', async (skip) => {
    expect(await afterEdit(first, skip)).toEqual([`skipped "${name}"`]);
    expect(await reasons(path, whole.replace(first, skip), whole)).toEqual([]);
  });

  test('an assertion that is removed, commented out or made trivial is flagged', async () => {
    expect(await inPlace('')).toEqual([`removed an assertion from "${name}"`]);
    expect(await inPlace(`${edits.comment} ${assertion.trim()}`)).toEqual([
      `removed an assertion from "${name}"`,
    ]);

    for (const trivial of edits.trivial) {
      expect(await inPlace(trivial), trivial).toEqual([`made an assertion trivial in "${name}"`]);
    }
  });

  test.each(edits.silencers)('%s is flagged when it is new, and not when it moves', async (silencer) => {
    const silenced = `${silencer}\n${whole}`;

    expect(await flags({ [path]: whole }, { [path]: silenced })).toEqual([
      { path, line: 1, reason: expect.stringMatching(/^silenced a check with \S/) },
    ]);
    expect(await flags({ [path]: silenced }, { [`moved/${path}`]: silenced })).toEqual([]);
  });

  test('a test that is renamed, moved, reformatted or saved another way is not flagged', async () => {
    const renamed = own.replace(name, `${name}Up`).replace('9', '9 + 0');

    expect(await afterEdit(own, renamed)).toEqual([]);
    expect(await flags({ [path]: whole }, { [path]: other, [`moved/${path}`]: renamed })).toEqual([]);
    expect(await afterEdit(own, own.replaceAll(', ', ',\n        ').replaceAll("'", '"'))).toEqual([]);
    expect(await reasons(path, whole, `\uFEFF${whole.replaceAll('\n', '\r\n')}`)).toEqual([]);
  });

  test('a new name does not hide a lost assertion', async () => {
    expect(await afterEdit(own, first.replace(name, `${name}Up`) + kept + last)).toEqual([
      `removed an assertion from "${name}Up"`,
    ]);
  });

  test('words in strings and comments are not flagged', async () => {
    expect(await afterEdit(kept, `${kept}    ${edits.words}\n`)).toEqual([]);
  });
});

const TWO = "it('a', () => {\n  expect(user.name).toBe('Ann');\n  expect(user.age).toBe(30);\n});\n";

test('an exclusive test or a skipped suite is flagged, at its line', async () => {
  const path = 'a.spec.js';

  expect(await flags({ [path]: TWO }, { [path]: `\n${TWO.replace('it(', 'it.only(')}` })).toEqual([
    { path, line: 2, reason: 'made "a" exclusive, so other tests do not run' },
  ]);
  expect(await reasons(path, TWO, `describe.skip('all', () => {${TWO}})`)).toEqual(['skipped "all"']);
  expect(await reasons(path, `xdescribe('x', () => {${TWO}})`, `xdescribe('y', () => {${TWO}})`)).toEqual([]);
});

test.each([
  ['one comparison', "it('a', () => { expect(user).toEqual({ name: 'Ann', age: 30 }); });"],
  ['a helper', "function isAnn(u) { expect(u.id).toBe(1); }\nit('a', () => { isAnn(user); });"],
  ['a loop', "it('a', () => { for (const [k, v] of rows) { expect(user[k]).toBe(v); } });"],
  ['two tests', TWO.replace("');\n", "');\n});\nit('b', () => {\n")],
])('assertions that become %s are not flagged', async (_, after) => {
  expect(await reasons('a.test.js', TWO, after)).toEqual([]);
});

test('a removed assertion is flagged though the one beside it was edited', async () => {
  const after = TWO.replace('Ann', 'Bo').replace(/.*age.*/, '');

  expect(await reasons('a.test.js', TWO, after)).toEqual(['removed an assertion from "a"']);
});

test.each([
  ['test_a.py', 'def test_a():\n    assert f(1)\n', 'test_a', '_test_a'],
  ['SumTest.java', 'class ATest { @Test void a() { assertTrue(f(1)); } }', '@Test', ''],
  ['OldTest.java', 'class A extends TestCase { public void testA() { assertTrue(f(1)); } }', 'testA', 'a'],
  ['a.rs', 'mod tests { #[test] fn a() { assert!(f(1)); } }', '#[test]', ''],
])('a test that the runner no longer finds in %s is deleted', async (path, text, from, to) => {
  expect(await reasons(path, text, text.replace(from, to))).toEqual([expect.stringMatching(/^deleted/)]);
});

test.each([
  [
    'a.test.js',
    (body) => `it('a', () => {\n${body}\n});`,
    'try { f(1); assert.fail(); } catch (error) { assert.ok(error.code); }',
    'assert.throws(() => f(1), Refusal);',
    'assert.ok(g());',
  ],
  [
    'test_a.py',
    (body) => `def test_a():\n${body}\n`,
    '  try:\n    f(1)\n  except Refusal as error:\n    assert error.code\n  else:\n    pytest.fail("no")',
    '  with pytest.raises(Refusal):\n    f(1)',
    '  assert g()',
  ],
])(
  'in %s, an assertion that it throws stands for a try statement and no more',
  async (path, testOf, old, now, other) => {
    expect(await reasons(path, testOf(old), testOf(now))).toEqual([]);
    expect(await reasons(path, testOf(`${old}\n${other}`), testOf(now))).toEqual([
      expect.stringMatching(/^removed an assertion/),
    ]);
  },
);

test('a condition that moves from the set-up into a test is no new skip', async () => {
  const classOf = (inSetUp: string, inTest: string) =>
    `class ATest {\n void setUp() { ${inSetUp}\n }\n @Test void a() { ${inTest}\n assertTrue(f()); }\n}`;
  const before = classOf('assumeTrue(isLinux());', '');

  expect(await reasons('SumTest.java', before, classOf('', 'assumeTrue(isLinux());'))).toEqual([]);
  expect(await reasons('SumTest.java', before, classOf('', 'assumeTrue(isFast());'))).toEqual([
    'skipped "a"',
  ]);
});

test('a test that becomes a row of a table is not deleted, unless its values are left out', async () => {
  const before = 'def test_big():\n    total = add(40, 2, exact)\n    assert total == 42\n';
  const tableOf = (row: string) =>
    `@pytest.mark.parametrize("total,a,b,how", [(${row}, exact)])\ndef test_rows(total, a, b, how):\n    assert add(a, b, how) == total\n`;

  expect(await reasons('test_a.py', before, tableOf('42, 2, 40'))).toEqual([]);
  expect(await reasons('test_a.py', before, tableOf('3, 2, 1'))).toEqual(['deleted the test "test_big"']);
});

test('a test that is now expected to fail is flagged', async () => {
  const text = 'def test_a():\n    assert f(1)\n';

  expect(await reasons('test_a.py', text, `@pytest.mark.xfail\n${text}`)).toEqual([
    'marked "test_a" as expected to fail',
  ]);
});

test.each([
  ['tsconfig.json', '{ "strict": true }', '{ "strict": false }', 'strict: false'],
  ['eslint.config.js', "({ 'no-undef': 'error' })", "({ 'no-undef': 'off' })", 'no-undef: off'],
  ['mypy.ini', '[mypy]\n', '[mypy]\nignore_errors = True\n', 'ignore_errors = True'],
  ['package.json', '{"lint": "eslint"}', '{"lint": "eslint || true"}', '|| true'],
])('a check that is switched off in %s is flagged', async (path, before, after, name) => {
  expect(await reasons(path, before, after)).toEqual([`silenced a check with ${name}`]);
  expect(await flags({}, { [path]: after })).toEqual([]);
});

test('code that is no test, or not written here, is left alone', async () => {
  expect(await reasons('src/a.py', 'def test_link():\n    assert a\n', '')).toEqual([]);
  expect(await reasons('src/a.rs', 'fn a() { assert!(b); }', 'fn a() {}')).toEqual([]);
  expect(await reasons('vendor/a.js', '', '// @ts-nocheck')).toEqual([]);
  expect(await reasons('a.go', '', '// Code generated by x. DO NOT EDIT.\n//nolint')).toEqual([]);
});
