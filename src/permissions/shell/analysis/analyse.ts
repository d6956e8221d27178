/** Finds everything that a command line runs, reads, writes and destroys, without running it. */

import { speaksBash } from '../../../platform/windows/shell.ts';
import { messageOf } from '../../../protocol/errors.ts';
import type { Environment } from '../../../protocol/host.ts';
import { isCheck } from '../checks.ts';
import type { Part, PlannedDestruction } from '../parts.ts';
import { mayHoldSecret } from '../variables.ts';
import { Walk } from './walk.ts';
import { walkWindowsLine } from './windows-line.ts';

const MAX_COMMAND_CHARACTERS = 1_000_000;

/** With no pipe or redirect on the line, a shell can get its commands only from the keyboard. */
const PLAIN_LINE = /^[\w\s./=-]+$/;

export interface Analysis {
  parts: Part[];
  /** Every part is proved to change nothing. Where it reads is another question. */
  changesNothing: boolean;
  /** Uses a variable of the environment that could hold a secret. */
  readsEnvironment: boolean;
  check?: 'direct' | 'masked';
  destroys: PlannedDestruction[];
}

export function changesNothing(part: Part): boolean {
  return part.kind === 'program' ? part.conduct !== 'acts' : part.kind === 'file' && part.access !== 'write';
}

/** Never throws: what cannot be analysed becomes a `hidden` part. */
export function analyse(
  command: string,
  cwd: string | undefined,
  { home, env }: { home: string; env: Environment },
): Analysis {
  const walk = new Walk();
  const { findings } = walk;
  const { parts, destroys } = findings;

  try {
    if (command.length > MAX_COMMAND_CHARACTERS) {
      throw new RangeError(`it is longer than ${MAX_COMMAND_CHARACTERS} characters`);
    }

    const scope = { cwd, home, isDoubtful: false, hasSearchPath: Boolean(env.CDPATH) };

    if (speaksBash(env)) {
      walk.script(command, scope);
    } else {
      walkWindowsLine(walk, command, scope, env);
    }

    findings.judgeSums();
  } catch (error) {
    parts.push({ kind: 'hidden', text: '', why: `cannot be analysed, as ${messageOf(error)}` });
  }

  const programs = parts.filter((part) => part.kind === 'program');
  const checks = programs.filter(isCheck);
  const prompt = programs.find(({ isPrompt }) => isPrompt);

  if (prompt && !PLAIN_LINE.test(command)) {
    parts.push({ kind: 'hidden', text: prompt.text, why: 'runs the commands that it is fed' });
  }

  return {
    parts,
    destroys,
    changesNothing: parts.every(changesNothing),
    readsEnvironment: [...findings.variablesRead].some(
      (name) => mayHoldSecret(name) && (name in env || !findings.variablesSet.has(name)),
    ),
    check: checks.length === 0 ? undefined : checks.some(({ isMasked }) => isMasked) ? 'masked' : 'direct',
  };
}
