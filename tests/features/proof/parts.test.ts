import { expect, test } from 'vitest';
import { chooseCheck, scriptOf } from '../../../src/features/proof/choosing.ts';
import { splitRust } from '../../../src/features/proof/rust-tests.ts';

const passed = (command: string, more = {}) => ({
  ...{ command, keys: [], exitCode: 0, stale: false, masked: false },
  invocation: { command, directory: '/p/web', lineDirectory: '/p', lineMs: 1 },
  ...more,
});
const chosen = (...checks) =>
  chooseCheck(checks, [{ path: 'tests/test_new.py', text: '' }])?.steps.map(({ command }) => command);

test('a linter or a build is never the check, even when it names a test', () => {
  expect(
    chosen(passed('eslint a.test.js'), passed('npm run build'), passed('tsc', { required: true })),
  ).toBeUndefined();
});

test('the check is one that runs the changed tests, after the builds before it', () => {
  expect(chosen(passed('pytest tests/test_new.py'), passed('pytest'))).toEqual(['pytest tests/test_new.py']);
  expect(chosen(passed('make build'), passed('pytest -q'), passed('pytest tests/test_old.py'))).toEqual([
    'make build',
    'pytest -q',
  ]);
  expect(chosen(passed('npx tap'), passed('eslint .'))).toEqual(['npx tap']);
  expect(chosen(passed('./all.sh', { required: true }), passed('pytest'))).toEqual(['./all.sh']);
});

test('of its line, only what sets up the shell runs again', () => {
  const line = '. .venv/bin/activate && cd web && sed -i s/a/b/ a.py && pytest && git push';
  const [step] = chooseCheck([passed('pytest', { line })], [])?.steps ?? [];

  expect(scriptOf(step, (path) => path)).toBe(
    'cd /p || exit 127\n. .venv/bin/activate && cd web \ncd /p/web || exit 127\npytest',
  );
});

test("Rust's tests are told from its code, whatever their strings and comments hold", () => {
  const code = `fn a<'x>(s: &'x str) -> [char; 2] { ['{', '\\''] } // #[test]\n`;
  const tests = [
    '#[allow(unused)]\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn b() { f("}", r#"}"}"#); /* } */ }\n}',
    '#[tokio::test(flavor = "x")]\nasync fn c() {}',
    '#[cfg(all(test, unix))]\nuse a::{b, c};',
  ];
  const parts = splitRust(`${code}${tests.join('\n')}\nfn z() {}\n`);

  expect(parts.tests).toBe(`${tests.join('\n')}\n`);
  expect(parts.code.replace(/\n+/g, '\n')).toBe(`${code}fn z() {}\n`);
});
