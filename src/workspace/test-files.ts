/** Tells by their names which files are tests, and which set up the programs that run them. */
import { basename } from 'node:path';

const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|__(tests|snapshots|mocks|fixtures)__|testdata|fixtures)\//i;
const TEST_NAME = /^(tests?|spec)([_.-]|$)|[_.-](tests?|spec|test-d)\.|[a-z](Tests?|Spec)\.\w+$|\.snap$/;
const RUNNER_SETTINGS =
  /^((vitest|vite|jest|playwright|cypress|ava|eslint)\.(config|workspace|setup)\.|\.(mocharc|eslintrc|eslintignore|nycrc|npmrc|rspec|coveragerc|flake8|golangci)|tsconfig.*\.json$|biome\.jsonc?$|(conftest|sitecustomize|noxfile)\.py$|\.?(pytest|tox|mypy)\.ini$|\.?ruff\.toml$|phpunit\.xml|(GNUm|M|m)akefile$|[Jj]ustfile$)/;

/** A test, or a fixture, snapshot or helper of one. `path` is relative to the workspace. */
export function isTestFile(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(basename(path));
}

/** A test runner, linter or build tool finds such a file by its name. */
export function isRunnerSettings(path: string): boolean {
  return RUNNER_SETTINGS.test(basename(path));
}
