/** Finds a project's check commands in its manifests. Only names of a known shape are passed on, never a script's text. */
import { join } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { isPresent } from '../../platform/paths.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const MAX_COMMANDS = 10;
const CHECK_NAME = /^(tests?|lint|check|verify|type-?check|types|tsc|build)([:_-]\w{1,16})?$/;
/** Such a script never ends, or changes files. */
const NOT_A_CHECK = /watch|fix|update|write|dev|ui$/;
const NPM_PLACEHOLDER = 'no test specified';
const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };

type Finder = (text: string, workspace: Workspace) => string[];

/** The plain names come first, as `test` does before `test:e2e`. */
function checksAmong(names: string[]): string[] {
  const checks = names.filter((name) => CHECK_NAME.test(name) && !NOT_A_CHECK.test(name));

  return checks.toSorted((one, other) => Number(/[:_-]/.test(one)) - Number(/[:_-]/.test(other)));
}

/** A monorepo keeps its lock file at the top. */
function runnerByLock(root: string, runners: Record<string, string>): string | undefined {
  return foldersDownTo(root)
    .flatMap((folder) => Object.entries(runners).filter(([file]) => isPresent(join(folder, file))))
    .at(-1)?.[1];
}

const packageScripts: Finder = (text, { root }) => {
  const { scripts = {}, packageManager } = JSON.parse(text);
  const runner =
    /^(npm|pnpm|yarn|bun)(?=@)/.exec(packageManager)?.[0] ?? runnerByLock(root, LOCK_FILES) ?? 'npm';

  return checksAmong(Object.keys(scripts))
    .filter((name) => !String(scripts[name]).includes(NPM_PLACEHOLDER))
    .map((name) => `${runner} run ${name}`);
};

function targetsFor(program: string): Finder {
  return (text) =>
    checksAmong(text.match(/^[\w-]+(?=[ \t]*:(?!:?=))/gm) ?? []).map((name) => `${program} ${name}`);
}

const pythonTools: Finder = (text, { root }) => {
  const prefix = runnerByLock(root, { 'uv.lock': 'uv run ', 'poetry.lock': 'poetry run ' }) ?? '';

  return Object.entries({ pytest: 'pytest', ruff: 'ruff check', mypy: 'mypy .' })
    .filter(([tool]) => new RegExp(`^\\[(tool[.:])?${tool}\\b`, 'm').test(text))
    .map(([, command]) => prefix + command);
};

function wrapped(wrapper: string, program: string): Finder {
  return (_, { root }) => [`${isPresent(join(root, wrapper)) ? `./${wrapper}` : program} test`];
}

const FINDERS: Record<string, Finder> = {
  'package.json': packageScripts,
  Makefile: targetsFor('make'),
  justfile: targetsFor('just'),
  'pyproject.toml': pythonTools,
  'pytest.ini': pythonTools,
  'setup.cfg': pythonTools,
  'tox.ini': pythonTools,
  'Cargo.toml': () => ['cargo test', 'cargo clippy'],
  'go.mod': () => ['go test ./...', 'go vet ./...'],
  'pom.xml': wrapped('mvnw', 'mvn'),
  'build.gradle': wrapped('gradlew', 'gradle'),
  'build.gradle.kts': wrapped('gradlew', 'gradle'),
};

function commandsIn(workspace: Workspace, name: string, find: Finder): string[] {
  try {
    const file = readTextFile(join(workspace.root, name), workspace);

    return file ? find(file.text, workspace) : [];
  } catch {
    // A manifest that is broken or protected must not stop the turn, which may be the one to mend it.
    return [];
  }
}

/** Empty when there are none. */
export function describeChecks(workspace: Workspace, { options, settings }: Configuration): string {
  const found = new Set(Object.entries(FINDERS).flatMap(([name, find]) => commandsIn(workspace, name, find)));
  const required = (options.check ?? settings.check)?.trim();

  return [
    required && `The user's check, which must pass after a change: ${required}`,
    found.size > 0 && `From the project's manifests: ${[...found].slice(0, MAX_COMMANDS).join('; ')}`,
  ]
    .filter(Boolean)
    .join('\n');
}
