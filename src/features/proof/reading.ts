/** Reads a run for signs that it says nothing about behaviour. */
import { basename, dirname, extname } from 'node:path';
import { readable } from '../../workspace/checkpoints/names.ts';
import type { ChangedCode, Split, Version } from './split.ts';

const FAILED_ASSERTION =
  /^\W*(E\s+)?AssertionError\b|ERR_ASSERTION|^E\s+assert |^\s*--- FAIL: |^assertion .*failed|^\s*expect\(received\)|AssertionFailedError/m;
const NOT_LOADED =
  /Cannot find (module|package)|MODULE_NOT_FOUND|Failed to (resolve import|load url)|does not provide an export|Named export .* not found|ModuleNotFoundError|ImportError|LoadError|\[(build|setup) failed\]|could not compile|error\[E\d+\]|error TS\d+|cannot find symbol|COMPILATION ERROR|undefined reference|\.\w+:\d+:\d+: (fatal )?error:|error CS\d+/;
const NO_PROGRAM = /: (command )?not found$|Missing script|^(bwrap|nsenter): |No space left on device/;
const NO_SUCH_NAME =
  /is not a (function|constructor)|is not defined|has no attribute|unexpected keyword argument|undefined method|undefined: |No such file|ENOENT/;
const IMPORT = /\b(import|require|from|use|include|load)\b/;
/** Nearly every project has these, so they name nothing in particular. */
const COMMON_NAMES = ['.', '..', 'src', 'lib', 'main', 'index', 'mod', '__init__'];

const wordsIn = (text: string): string[] => text.match(/[A-Za-z_$][\w$]*/g) ?? [];
const stemOf = (path: string): string => basename(path, extname(path));
const importsIn = ({ tests }: Split): string[] =>
  tests.flatMap(({ text }) => text.split('\n').filter((line) => IMPORT.test(line)));

function wordsOf(code: readonly ChangedCode[], version: (file: ChangedCode) => Version | null): Set<string> {
  return new Set(
    code.flatMap((file) => wordsIn(version(file) ? `${stemOf(file.name)} ${version(file)?.bytes}` : '')),
  );
}

export function missingProgramIn(output: string): string | undefined {
  return output.split('\n').find((line) => NO_PROGRAM.test(line));
}

/** What shows that the tests failed only for want of a file or name that the change adds, as any test of it would. */
export function missingNameIn(output: string, split: Split): string | undefined {
  if (FAILED_ASSERTION.test(output)) {
    return undefined;
  }

  const { code } = split;
  const lines = output.split('\n');
  const oldWords = wordsOf(code, ({ unchanged }) => unchanged);
  const newWords = wordsOf(code, ({ changed }) => changed);
  // The words of the complaint itself may be new to the code too.
  const namesNew = (line: string): boolean =>
    wordsIn(line.replace(/^.*?Error\b/, '').replace(NO_SUCH_NAME, '')).some(
      (word) => newWords.has(word) && !oldWords.has(word),
    );
  const added = code.filter(({ unchanged }) => !unchanged).map(({ name }) => stemOf(readable(name)));
  const complaint = lines.find(
    (line) => NOT_LOADED.test(line) || (NO_SUCH_NAME.test(line) && namesNew(line)),
  );

  // A check may hide its output, so the imports count too.
  return (
    complaint ?? importsIn(split).find((line) => line.split(/[^\w-]+/).some((word) => added.includes(word)))
  );
}

/** Whether the tests seem to use the project's code at all. */
export function importsProject(split: Split): boolean {
  const names = split.code
    .flatMap(({ name }) => [stemOf(readable(name)), ...dirname(readable(name)).split('/')])
    .filter((name) => !COMMON_NAMES.includes(name));

  return importsIn(split).some(
    (line) => /['"]\.\.?['"/]|from \./.test(line) || names.some((name) => line.includes(name)),
  );
}
