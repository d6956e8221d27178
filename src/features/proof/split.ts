/** Splits changes into the tests, which a proof keeps, and the code, which it takes back. */
import { basename } from 'node:path';
import { type Change, changesFile, type Entry, hasContent } from '../../workspace/checkpoints/entries.ts';
import { type Name, readable } from '../../workspace/checkpoints/names.ts';
import { withBytes } from '../../workspace/checkpoints/objects.ts';
import { Planner } from '../../workspace/checkpoints/plan.ts';
import type { Store } from '../../workspace/checkpoints/store.ts';
import { isRunnerSettings, isTestFile } from '../../workspace/test-files.ts';
import { splitRust } from './rust-tests.ts';

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|pyx?|go|rs|java|kts?|scala|groovy|cs|fs|[ch](c|pp|xx)?|mm?|swift|rb|php|pl|pm|lua|dart|exs?|erl|hs|ml|clj|zig|r|jl|sh|bash)$/i;
/** The new tests may need what these now ask for, and the installed packages are the new ones anyway. */
const DEPENDENCIES =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|bun\.lockb|.*\.lock|go\.(mod|sum|work)|Cargo\.toml|pyproject\.toml|setup\.(py|cfg)|.*requirements.*\.(txt|in)|Pipfile|Gemfile|composer\.json|pom\.xml|.*\.gradle(\.kts)?|CMakeLists\.txt|.*\.csproj)$/;
const PROSE = /\.(md|rst|adoc)$|^(README|CHANGE(LOG|S)|HISTORY|NEWS|LICENSE|AUTHORS)(\.txt)?$/;
/** Documentation, and the settings of editors and services. */
const BESIDE_CODE = /^(docs?\/|\.)/;
const TEST_SUPPORT = /(^|\/)(test[_-]?(utils?|helpers?|support|setup)|setupTests|mocks?|__test__)[/.]/i;

export interface Version extends Pick<Entry, 'kind' | 'mode'> {
  bytes: Buffer;
}

/** A file with the change and without it. Null where there is none. */
export interface ChangedCode {
  name: Name;
  changed: Version | null;
  unchanged: Version | null;
}

export interface ChangedTest {
  path: string;
  text: string;
}

export interface Split {
  /** Those that were added or modified. */
  tests: ChangedTest[];
  code: ChangedCode[];
  /** Code in which someone else has since edited the same lines. */
  entangled: string[];
}

export function hasBoth({ tests, code, entangled }: Split): boolean {
  return tests.length > 0 && code.length + entangled.length > 0;
}

function roleOf(store: Store, { name, isIgnored }: Change): 'test' | 'code' | 'other' {
  const path = readable(name);
  const file = basename(path);

  if (isIgnored || store.isProtected(name) || DEPENDENCIES.test(file) || isRunnerSettings(path)) {
    return 'other';
  }

  if (isTestFile(path) || TEST_SUPPORT.test(path)) {
    return 'test';
  }

  return PROSE.test(file) || BESIDE_CODE.test(path) ? 'other' : 'code';
}

async function readVersions(
  store: Store,
  entries: (Entry | null)[],
): Promise<(entry: Entry | null) => Version | null> {
  const contents = new Map<string, Buffer>();

  for await (const [{ blob }, bytes] of withBytes(store, entries.filter(hasContent), (entry) => entry.blob)) {
    contents.set(blob, bytes);
  }

  return (entry) =>
    hasContent(entry) ? { ...entry, bytes: contents.get(entry.blob) ?? Buffer.alloc(0) } : null;
}

/** A Rust file goes back to its old code, and keeps its new tests. */
function splitSource(file: ChangedCode): Pick<Split, 'tests' | 'code'> {
  const { name, changed, unchanged } = file;

  if (!name.endsWith('.rs') || changed?.kind !== 'file') {
    return { tests: [], code: [file] };
  }

  const now = splitRust(changed.bytes.toString());
  const old = splitRust(unchanged?.bytes.toString() ?? '');

  if (now.tests === old.tests) {
    return { tests: [], code: [file] };
  }

  const mixed = unchanged && { ...unchanged, bytes: Buffer.from(`${old.code}\n${now.tests}`) };

  return {
    tests: now.tests ? [{ path: readable(name), text: now.tests }] : [],
    code: now.code === old.code ? [] : [{ ...file, unchanged: mixed }],
  };
}

/** The code without the change is what undo would leave, so the user's own edits stay in it. It only reads their files. */
export function splitChanges(store: Store, changes: readonly Change[]): Promise<Split> {
  const withRole = (role: string): Change[] =>
    changes.filter((change) => changesFile(change) && roleOf(store, change) === role);

  return store.locked(async () => {
    const written = withRole('test').filter(({ after }) => hasContent(after));
    const testOf = await readVersions(
      store,
      written.map(({ after }) => after),
    );
    const tests = written.map(({ name, after }) => ({
      path: readable(name),
      text: String(testOf(after)?.bytes),
    }));

    if (tests.length === 0 && !changes.some(({ name }) => name.endsWith('.rs'))) {
      return { tests, code: [], entangled: [] };
    }

    // Data that is new, or that a test names, may be a fixture, and a test that lacks its fixture fails for nothing.
    const isFixture = ({ name, before }: Change): boolean =>
      !SOURCE.test(name) &&
      /\.\w+$/.test(name) &&
      (!hasContent(before) || tests.some(({ text }) => text.includes(basename(readable(name)))));
    const planner = new Planner(store, false);
    const steps = (await planner.reverse(withRole('code').filter((change) => !isFixture(change)))).filter(
      changesFile,
    );
    const versionOf = await readVersions(
      store,
      steps.flatMap(({ before, after }) => [before, after]),
    );
    const sources = steps.map(({ name, before, after }) =>
      splitSource({ name, changed: versionOf(before), unchanged: versionOf(after) }),
    );

    return {
      tests: [...tests, ...sources.flatMap((each) => each.tests)],
      code: sources.flatMap(({ code }) => code),
      entangled: planner.conflicts.map(({ path }) => path),
    };
  });
}
