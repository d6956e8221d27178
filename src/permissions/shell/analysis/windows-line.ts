/**
 * Reads a line for PowerShell or cmd, whose grammars we do not have. What is found here only counts against a line:
 * the programs that a deny rule names, the files that are protected, and what would be deleted.
 */
import { withSlashes } from '../../../platform/windows/names.ts';
import type { Environment } from '../../../protocol/host.ts';
import { Call, noteFile, type Scope } from '../call.ts';
import { expandGlob } from '../globs.ts';
import type { Argument } from '../parts.ts';
import type { Walk } from './walk.ts';

const TOKEN = /\d?>&\d|[\d*]?>>?|&&|[;&|(){}<\r\n]|(?:"[^"]*"|'[^']*'|[^\s;&|(){}<>,])+/g;
const BREAK = /^(&&|[;&|(){}\r\n])$/;
const REDIRECT = /^[\d*]?>>?$/;
const NO_FILE = /^(nul|\$null)$/i;
const VARIABLE = /%(\w+)%|\$env:(\w+)|\$home\b|^~(?=[\\/]|$)/gi;
const DELETES = /^(del|erase|rd|rmdir|ri|rm|remove-item)$/;

function argumentsOf(text: string, { cwd, home }: Scope, env: Environment): Argument[] {
  const lookUp = (name: string): string | undefined =>
    Object.entries(env).find(([each]) => each.toUpperCase() === name.toUpperCase())?.[1];
  const value = withSlashes(
    text
      .replace(/["'`^]/g, '')
      .replace(VARIABLE, (whole, first, second) =>
        first || second ? (lookUp(first ?? second) ?? whole) : home,
      ),
  );
  const matches = /[*?]/.test(value) ? expandGlob(value, cwd) : undefined;

  return matches?.map((match) => ({ text, value: match, isGlobbed: true })) ?? [{ text, value }];
}

function runStatement(walk: Walk, words: Argument[], scope: Scope): void {
  const before = { ...scope };
  const part = walk.run(words, scope);

  if (part) {
    const call = new Call(walk, part, before, undefined);

    call.mention(call.args);
    part.conduct = 'acts';
    part.prefix = undefined;

    if (DELETES.test(part.name)) {
      call.destroy({ kind: 'delete', paths: call.presentPaths(call.args), includesIgnored: true });
    }
  }
}

export function walkWindowsLine(walk: Walk, line: string, scope: Scope, env: Environment): void {
  const tokens = line.trim().match(TOKEN) ?? [];
  let words: Argument[] = [];

  walk.findings.add({
    kind: 'hidden',
    text: '',
    why: 'is for PowerShell or cmd, which cannot be analysed',
  });

  for (const [index, token] of [...tokens, ';'].entries()) {
    if (BREAK.test(token)) {
      runStatement(walk, words, scope);
      words = [];
    } else if (!REDIRECT.test(tokens[index - 1] ?? '')) {
      words.push(...(/^[\d*]?[<>]/.test(token) ? [] : argumentsOf(token, scope, env)));
    } else if (!NO_FILE.test(token)) {
      for (const file of argumentsOf(token, scope, env)) {
        noteFile(walk, scope, file, { text: line, access: 'write', isExtra: true });
      }
    }
  }

  // Only `&&` is sure to hand on a failure.
  if (tokens.some((token) => token !== '&&' && BREAK.test(token))) {
    walk.findings.mask(0);
  }
}
