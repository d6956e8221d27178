/** Which of the checks that passed a proof runs, and what must run before it. */
import { basename } from 'node:path';
import { forShell } from '../../platform/shell-word.ts';
import type { CheckResult, Invocation } from '../../protocol/receipt.ts';
import type { ChangedTest } from './split.ts';

const RUNS_TESTS =
  /^(?:\w+=\S* )*(?:(?:npm|cargo) t\b|(?!(?:npx |pnpm |yarn |bunx |uv run |python\S* -m )?(?:tsc|eslint|biome|prettier|ruff|black|mypy|pyright|flake8|pylint|go vet|go build|cargo (?:build|check|clippy))\b).*(?:test|spec|jest|mocha|\b(?:ava|tape?|jasmine|uvu|qunit|borp|tox|nox|bats|phpunit|pest|e2e|cypress|verify|ci|(?:make|just|gradlew?|run) check)\b))/s;
const ONLY_ANALYSES = /lint|clippy|\b(?:tsc|ruff|biome|flake8|vet|mypy|pyright|type-?check|prettier|build)\b/;
const BUILDS = /\b(?:build|compile|webpack|make|ninja|gcc|clang|javac|rustc)\b|\btsc\b(?!.*--noEmit)/;
/** These would put the old code where other projects find it, as in `~/.m2`. */
const PUBLISHES = /\b(?:mvnw?|gradlew?)\b.* (?:install|deploy|publish\w*)\b/;
const NAMES_FILE = /\s[^\s-]\S*\.[a-z]{1,4}(?=$|[\s:'"])/;
/** What sets up the shell at the start of a line. */
const PREAMBLE = /^(?:\s*(?:cd|export|source|\.|conda activate|nvm use) [^;&|\n]+(?:&&|;|\n))+/;

interface Step extends Omit<Invocation, 'lineMs'> {
  preamble: string;
}

export interface Candidate {
  /** As the receipt names it. */
  command: string;
  /** The builds that ran before it, then the check. */
  steps: Step[];
}

export function givenCheck(command: string, root: string): Candidate {
  return { command, steps: [{ command, directory: root, lineDirectory: root, preamble: '' }] };
}

function stepsOf({ invocation, line = '' }: CheckResult): Step[] {
  return invocation
    ? [{ ...invocation, preamble: PREAMBLE.exec(line)?.[0].replace(/(&&|;|\n)$/, '') ?? '' }]
    : [];
}

/** The user's own check comes first, then the latest that names a changed test, then the latest that names no file. */
export function chooseCheck(
  checks: readonly CheckResult[],
  tests: readonly ChangedTest[],
): Candidate | undefined {
  const passed = checks.filter(({ exitCode, masked, invocation }) => exitCode === 0 && !masked && invocation);
  const textOf = ({ invocation }: CheckResult): string => invocation?.command ?? '';
  const ofTests = passed.filter(
    (check) => RUNS_TESTS.test(textOf(check)) || (check.required && !ONLY_ANALYSES.test(textOf(check))),
  );
  const chosen =
    ofTests.findLast(({ required }) => required) ??
    ofTests.findLast((check) => tests.some(({ path }) => textOf(check).includes(basename(path)))) ??
    ofTests.findLast((check) => !NAMES_FILE.test(textOf(check))) ??
    ofTests.at(-1);

  if (!chosen) {
    return undefined;
  }

  const builds = passed
    .slice(0, passed.indexOf(chosen))
    .filter(
      (check) => !ofTests.includes(check) && BUILDS.test(textOf(check)) && !/\bdocker\b/.test(textOf(check)),
    );

  return { command: chosen.command, steps: [...builds, chosen].flatMap(stepsOf) };
}

export function publishes({ steps }: Candidate): boolean {
  return steps.some(({ command }) => PUBLISHES.test(command));
}

/** `place` gives the path at which the command finds a folder of the user's. */
export function scriptOf(
  { command, directory, lineDirectory, preamble }: Step,
  place: (path: string) => string,
): string {
  const enter = (path: string): string => `cd ${forShell(place(path))} || exit 127`;

  return [...(preamble ? [enter(lineDirectory), preamble] : []), enter(directory), command].join('\n');
}
