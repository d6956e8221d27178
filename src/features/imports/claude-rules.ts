/** Puts a permission rule of Claude Code into our spelling. It never allows more than was written, or denies less. */

import { isAbsolute, join } from 'node:path';
import { wildcardPattern } from '../../config/rule-words.ts';
import { problemOf, type RuleList } from '../../config/rules.ts';
import { ALIASES } from '../../config/tool-names.ts';
import { isBareName } from '../../workspace/bounds/protected-paths.ts';
import type { Restriction } from './findings.ts';

const RULE = /^([\w*.-]+)\s*(?:\((.*)\))?$/s;
const READERS = ['Read', 'Grep', 'Glob', 'LS'];
const WRITERS = ['Edit', 'Write', 'MultiEdit', 'NotebookEdit'];

const RENAMED: ReadonlyMap<string, string> = new Map([
  ['Agent', 'tool:delegate_task'],
  ['Skill', 'tool:activate_skill'],
  ['AskUserQuestion', 'tool:ask_user'],
  ['NotebookEdit', 'write:*.ipynb'],
]);

const DEFINITION_OF: ReadonlyMap<string, string> = new Map([
  ['Agent', 'agents'],
  ['Task', 'agents'],
  ['Skill', 'skills'],
]);

/** The folders that a path may start from, each absolute or a way from the workspace. An allow rule uses the first. */
export interface Anchors {
  /** For `/path`. */
  slash: readonly string[];
  /** For `./path` and `path`. */
  relative: readonly string[];
}

/** With no rules and no definition, Banana has nothing that the rule could apply to. */
export type Translation = Pick<Restriction, 'rules' | 'definition'>;

function pathsOf(written: string, anchors: Anchors, isAllow: boolean): string[] {
  if (/^(\/\/|~(\/|$))/.test(written)) {
    return [written.replace(/^\/\//, '/')];
  }

  const starts = written.startsWith('/') ? anchors.slash : anchors.relative;
  // As in .gitignore, a name matches at any depth. So does `secrets/**`, unless it allows.
  const isAnywhere = isBareName(written) && !(isAllow && /\/./.test(written));

  return (isAllow ? starts.slice(0, 1) : starts)
    .map((start) => join(start || '.', isAnywhere ? '**' : '', written))
    .map((path) => (isAbsolute(path) || path.startsWith('../') ? path : `./${path}`));
}

function commandRule(pattern: string, isAllow: boolean): string {
  const asStart = `Bash(${pattern})`;

  if (isAllow) {
    return pattern.endsWith('*') ? asStart : `exact:${pattern}`;
  }

  // Such as `curl * | sh`, which is more than the start of one command.
  return problemOf(asStart, 'deny') ? `pattern:${pattern.replace(/:\*$/, '')}` : asStart;
}

function translate(written: string, anchors: Anchors, isAllow: boolean): Translation {
  const [, tool, inBrackets = ''] = RULE.exec(written) ?? [];
  const detail = inBrackets.trim().replace(/\\([()])/g, '$1');
  const isWhole = /^(domain:)?\*?$/.test(detail);

  if (tool === undefined) {
    return { rules: isAllow ? [] : [written] };
  }

  if (tool.startsWith('mcp__') || tool.includes('*')) {
    return { rules: !isAllow || (isWhole && /^mcp__[^*]+(__.*)?$/.test(tool)) ? [`tool:${tool}`] : [] };
  }

  if (isWhole) {
    const rule = RENAMED.get(tool) ?? (ALIASES.has(tool) ? tool : undefined);

    // What is no name of Claude Code's, such as `sudo`, was still meant to deny something.
    return { rules: rule ? [rule] : isAllow || /^[A-Z]/.test(tool) ? [] : [written] };
  }

  const kind = DEFINITION_OF.get(tool);

  if (kind) {
    const name = detail.replace(/[ :]\*$/, '');

    return { rules: [], definition: { kind, pattern: wildcardPattern([name, `${name}:*`], 'i') } };
  }

  if (READERS.includes(tool) || WRITERS.includes(tool)) {
    const paths = detail.startsWith('!') ? [] : pathsOf(detail, anchors, isAllow);

    return { rules: paths.map((path) => `${READERS.includes(tool) ? 'read' : 'write'}:${path}`) };
  }

  if (tool === 'Bash') {
    return { rules: [commandRule(detail, isAllow)] };
  }

  if (tool === 'WebFetch' || /^[a-z]/.test(tool)) {
    return { rules: tool === 'WebFetch' || !isAllow ? [written] : [] };
  }

  return { rules: !isAllow && ALIASES.has(tool) ? [tool] : [] };
}

/** Throws for a rule that we cannot hold. */
export function translateRule(written: string, list: RuleList, anchors: Anchors): Translation {
  const translation = translate(written.trim(), anchors, list === 'allow');
  const problem = translation.rules.map((rule) => problemOf(rule, list)).find(Boolean);

  if (problem) {
    throw new Error(problem);
  }

  return translation;
}
