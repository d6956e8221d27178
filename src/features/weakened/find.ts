/** Compares files before and after a change, and says where it made tests or checks weaker. */
import type { Say } from '../../i18n/language.ts';
import type { Weakening } from '../../protocol/receipt.ts';
import { isTestFile } from '../../workspace/test-files.ts';
import { findLosses } from './lost-assertions.ts';
import { type Pairing, pairUnits } from './pairing.ts';
import {
  newSilencers,
  type Silencer,
  settingsPatternOf,
  silencersIn,
  silencersInSettings,
} from './silencers.ts';
import { languageOf, readSource } from './source.ts';
import { type Unit, unitsOf } from './units.ts';

const NOT_OUR_CODE =
  /(^|\/)(node_modules|vendor|dist|third_party|site-packages|testdata|_*fixtures_*)\/|\.min\.js$/;
const GENERATED = /^.{0,500}(@generated|Code generated .{0,200} DO NOT EDIT)/s;

export interface ChangedFile {
  path: string;
  /** Undefined where there was no such file, or is none. */
  read(side: 'before' | 'after'): Promise<string | undefined>;
}

interface Contents {
  units: Unit[];
  silencers: Silencer[];
}

type Finding = Omit<Weakening, 'path'> & { file: number };

function contentsOf(path: string, text: string | undefined, file: number): Contents {
  const settings = settingsPatternOf(path);
  const language = languageOf(path);

  if (text !== undefined && settings) {
    return { units: [], silencers: silencersInSettings(text, settings, file) };
  }

  if (text === undefined || !language || GENERATED.test(text)) {
    return { units: [], silencers: [] };
  }

  const source = readSource(text, language);
  const isTest = language === 'go' ? path.endsWith('_test.go') : isTestFile(path);

  // Rust keeps tests beside the code.
  const units = isTest || language === 'rust' ? unitsOf(source, file, isTest) : [];

  // A runner collects nothing from such a module, though a test may inherit from a class in it.
  if (language === 'python' && !/(^|\/)test[^/]*$|_tests?\.py$/.test(path)) {
    for (const unit of units) {
      if (unit.kind === 'test' && (unit.scope === '' || unit.assertions.length === 0)) {
        unit.kind = 'helper';
      }
    }
  }

  return {
    units,
    silencers: silencersIn(source, file, isTest),
  };
}

function titleOf({ kind, name }: Unit, say: Say): string {
  return kind === 'file' ? say('this file') : `"${name}"`;
}

function deletions({ deleted }: Pairing, removedFiles: Set<number>, say: Say): Finding[] {
  const counts = new Map<number, number>();

  for (const { file } of deleted) {
    counts.set(file, (counts.get(file) ?? 0) + 1);
  }

  const inOneLine = new Map([...counts].filter(([file, count]) => count > 1 && removedFiles.has(file)));

  return [
    ...[...inOneLine].map(([file, count]) => ({
      file,
      reason: say('deleted {0} tests with the file', count),
    })),
    ...deleted
      .filter(({ file }) => !inOneLine.has(file))
      .map((unit) => ({ file: unit.file, reason: say('deleted the test {0}', titleOf(unit, say)) })),
  ];
}

/** `isOnly` chooses between the marks that skip a test and those that skip all others. */
function newMarks(
  { pairs, gone, added }: Pairing,
  isOnly: boolean,
): (Unit['skips'][number] & { unit: Unit })[] {
  const marksOf = ({ skips }: Unit): Unit['skips'] =>
    skips.filter(({ kind }) => (kind === 'only') === isOnly);
  const certain = (unit: Unit): Unit['skips'] =>
    marksOf(unit).filter(({ kind }) => kind === 'always' || kind === 'only');
  const forerunners = new Map(pairs.map(([before, after]) => [after, before]));
  // A suite has no body by which to know it under a new name, so its mark may be one that went with the old.
  let carried = gone.filter((unit) => unit.kind !== 'test' && certain(unit).length > 0).length;
  // A condition that left a constructor or a set-up for the tests themselves held for them all along.
  const handedDown = new Set(
    [...pairs, ...gone.map((unit): [Unit, undefined] => [unit, undefined])].flatMap(([before, after]) =>
      before.skips
        .filter(({ kind, key }) => kind === 'maybe' && !after?.skips.some((skip) => skip.key === key))
        .flatMap(({ key }) => (before.kind === 'test' ? [] : `${before.file} ${key}`)),
    ),
  );

  return [
    ...[...forerunners].flatMap(([unit, before]) => {
      const mark = marksOf(unit)[marksOf(before).length] ?? certain(unit)[certain(before).length];

      return mark && !handedDown.has(`${unit.file} ${mark.key}`) ? { unit, ...mark } : [];
    }),
    ...added.flatMap((unit) => {
      const [mark] = certain(unit);

      return mark && (unit.kind === 'test' || carried-- <= 0) ? { unit, ...mark } : [];
    }),
  ];
}

function testFindings(pairing: Pairing, say: Say): Finding[] {
  const at = ({ file }: Unit, line: number, reason: string): Finding => ({ file, line, reason });

  return [
    ...newMarks(pairing, false).map(({ unit, line, kind }) =>
      at(
        unit,
        line,
        kind === 'failing'
          ? say('marked {0} as expected to fail', titleOf(unit, say))
          : say('skipped {0}', titleOf(unit, say)),
      ),
    ),
    ...newMarks(pairing, true).map(({ unit, line }) =>
      at(unit, line, say('made {0} exclusive, so other tests do not run', titleOf(unit, say))),
    ),
    ...findLosses(pairing).map(({ unit, line, count, isMadeTrivial }) => {
      const assertions = count === 1 ? say('an assertion') : say('{0} assertions', count);
      const reason = isMadeTrivial
        ? say('made {0} trivial in {1}', assertions, titleOf(unit, say))
        : say('removed {0} from {1}', assertions, titleOf(unit, say));

      return at(unit, line, reason);
    }),
  ];
}

/** The files are judged together, since a test may move from one to another. Lines are those of after. */
export async function findWeakenings(changed: readonly ChangedFile[], say: Say): Promise<Weakening[]> {
  const files = changed.filter(
    ({ path }) => (languageOf(path) || settingsPatternOf(path)) && !NOT_OUR_CODE.test(path),
  );
  const before: Contents[] = [];
  const after: Contents[] = [];
  const removedFiles = new Set<number>();

  for (const [file, { path, read }] of files.entries()) {
    const old = await read('before');
    const current = await read('after');

    if (current === undefined) {
      removedFiles.add(file);
    }

    // New settings switch off nothing that was on.
    if (old !== undefined || !settingsPatternOf(path)) {
      before.push(contentsOf(path, old, file));
      after.push(contentsOf(path, current, file));
    }
  }

  const pairing = pairUnits(
    before.flatMap(({ units }) => units),
    after.flatMap(({ units }) => units),
  );
  const silenced = newSilencers(
    before.flatMap(({ silencers }) => silencers),
    after.flatMap(({ silencers }) => silencers),
  ).map(({ file, line, name }) => ({ file, line, reason: say('silenced a check with {0}', name) }));
  const inOrder = (findings: Finding[]): Finding[] =>
    findings.sort((first, second) => first.file - second.file || (first.line ?? 0) - (second.line ?? 0));

  // Tests come first, since a front end shows only the first few.
  return [
    ...inOrder([...deletions(pairing, removedFiles, say), ...testFindings(pairing, say)]),
    ...inOrder(silenced),
  ].map(({ file, ...finding }) => ({ path: files[file]?.path ?? '', ...finding }));
}
