import type { Call } from '../call.ts';
import { listOf } from '../options.ts';
import { BUILTINS } from './builtins.ts';
import { EDITORS } from './editors.ts';
import { GIT } from './git.ts';
import { type Program, prefixOf } from './program.ts';
import { READERS } from './readers.ts';
import { SEARCHERS } from './searchers.ts';
import { TOOLCHAINS } from './toolchains.ts';
import { WRAPPERS } from './wrappers.ts';

export const PROGRAMS: readonly Program[] = [
  ...[...READERS, ...SEARCHERS, ...EDITORS, GIT],
  ...[...WRAPPERS, ...BUILTINS, ...TOOLCHAINS],
];

const BY_NAME: ReadonlyMap<string, Program> = new Map(
  PROGRAMS.flatMap((program) => listOf(program.names).map((name) => [name, program])),
);

function examineUnknown(call: Call): void {
  const hasSubcommand = /^[a-z][a-z-]*$/.test(call.args[0]?.value ?? '');

  call.part.prefix = prefixOf(call, hasSubcommand ? 1 : 0);
  call.mention(call.args);
}

export function examine(call: Call): void {
  const { part } = call;
  // `python3.12` is python, and on macOS `RM` is rm.
  const program = BY_NAME.get(part.name) ?? BY_NAME.get(part.name.toLowerCase().replace(/[\d.]+$/, ''));

  (program?.examine ?? examineUnknown)(call);

  // `./ls` may be anything. What its row found still counts against it, but nothing counts for it.
  if (part.words[0]?.value !== part.name || !BY_NAME.has(part.name)) {
    part.conduct = 'acts';
  }
}
