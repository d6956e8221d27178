/** Recognises the commands that test, build, lint or type-check. */
import type { ProgramPart } from './parts.ts';

const MAX_WORDS = 12;

const TASK =
  '(?:[\\w:.-]*[:_-])?(?:tests?|build|lint|check|type-?check|tsc|verify|compile|e2e|spec|ci)(?:[:_-]\\S*)?';
const OPTIONS = '(?: [-+]\\S+(?: \\S+)??)*';
const JS_RUNNERS = 'vitest|jest|mocha|ava|tape?|jasmine|uvu|qunit|borp';
/** A script whose name says that it is a test: `test_a.py`, `a.test.js`, `run-tests.sh`. */
const TEST_SCRIPT = '(?:[\\w.-]*[._-])?(?:tests?|spec)(?:[_-][\\w-]+)?\\.(?:[cm]?[jt]s|py|rb|sh)';

/** The names of programs, and what must follow up to the end of a word. */
const CHECKS: readonly [programs: string, args: string][] = [
  ['npm', `${OPTIONS} (?:t|test|run(?:-script)?${OPTIONS} ${TASK})`],
  [
    'pnpm|yarn|bun|deno|turbo|nx|composer|hatch|pdm',
    `${OPTIONS}(?: run| task| workspace \\S+)? (?!ci\\b)${TASK}`,
  ],
  ['make|gmake|just|task|rake|ninja', `(?: \\S+)*? (?:all|${TASK})`],
  ['make|gmake|ninja', '(?: -[jks]\\d*| -[Cj] \\S+)*$'],
  ['cargo', `${OPTIONS} (?:test|t|build|b|check|c|clippy|nextest|fmt(?: \\S+)* --check)`],
  [
    'go|dotnet|swift|zig|stack|cabal|bazel|dune|sbt|lein|flutter|dart|mix|meson',
    ' (?:test|build|vet|compile|analyze|runtest|credo)',
  ],
  [
    'mvnw?|gradlew?',
    '(?: \\S+)*? (?:\\S*:)?(?:test\\w*|verify|package|compile\\w*|build|check|assemble\\w*|lint\\w*|install)',
  ],
  ['next|vite|astro|ng|nuxt|docker|rails|playwright|hugo', ' (?:build|test|lint|check)'],
  ['biome|ruff', ' (?:check|lint|ci)'],
  ['cypress|golangci-lint|pre-commit', ' run'],
  ['cmake', ' --build'],
  ['terraform', ' validate'],
  ['black|ruff|rustfmt|isort', '(?: \\S+)* --check(?:-only)?'],
  ['prettier', '(?: \\S+)* (?:--check|-c|--list-different|-l)'],
  ['node|tsx', '(?: -\\S+)* --test'],
  ['python[\\d.]*', ' (?:\\./)?manage\\.py test'],
  ['php', ' artisan test'],
  ['node|tsx|python[\\d.]*|ruby|bash|sh', `(?: -(?![cenp] |-check )\\S+)* (?:\\S*/)?${TEST_SCRIPT}`],
  ['(?:run[_-]?)?tests?\\.(?:sh|py)', ''],
  ['nyc|c8', `${OPTIONS} (?:${JS_RUNNERS}|npm test|node --test)`],
  ['coverage', ` run${OPTIONS} -m (?:pytest|unittest)`],
  [JS_RUNNERS, ''],
  ['tsc|vue-tsc|svelte-check|eslint|oxlint|stylelint|knip|webpack|shellcheck|bats', ''],
  ['pytest|py\\.test|unittest|tox|nox|mypy|pyright|flake8|pylint|rspec|rubocop|phpunit|phpstan|pest', ''],
  ['ctest|xcodebuild|swiftlint|staticcheck|clang-tidy|gcc|g\\+\\+|clang|clang\\+\\+|javac|rustc', ''],
];

const CHECK = new RegExp(
  `^(?:${CHECKS.map(([programs, args]) => `(?:${programs})${args}`).join('|')})(?: |$)`,
);
const PROGRAM = new RegExp(`(?:\\b|(?<=-m))(?:${CHECKS.map(([programs]) => programs).join('|')})(?!\\w)`);

export function isCheck({ name, words }: ProgramPart): boolean {
  const args = words.slice(1, MAX_WORDS).map(({ text, value = text }) => value.replace(/\s/g, '_'));

  return !args.some((word) => /^--(version|help|init)$/.test(word)) && CHECK.test([name, ...args].join(' '));
}

/** A quick look that spares most lines the search for their checks. */
export function mayHoldCheck(line: string): boolean {
  return PROGRAM.test(line);
}
