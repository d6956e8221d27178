/** Reads an allow or deny rule, in our spelling or another agent's. What could match nothing is an error. */
import { messageOf } from '../protocol/errors.ts';
import { type RuleWord, readCommandWords, wildcardPattern } from './rule-words.ts';
import { ALIASES, COMMAND_TOOL, READING_TOOLS, toolsCalled, URL_TOOL, WRITING_TOOLS } from './tool-names.ts';

export type RuleList = 'allow' | 'ask' | 'deny';

export interface PathRule {
  kind: 'path';
  access: 'read' | 'write';
  /** Written as an entry of `protectedPaths` is. */
  path: string;
}

export type Rule =
  | { kind: 'command'; words: RuleWord[] }
  /** `isGuess` marks a bare word such as `pg_dump`, which may as well be a program. */
  | { kind: 'tool'; name: string; pattern: RegExp; isGuess?: true }
  | { kind: 'host'; url: URL; port?: number; isForSubdomains: boolean }
  | PathRule
  /** Any command line that holds these texts in this order, spaces aside. */
  | { kind: 'text'; pieces: string[] };

interface Written {
  written: string;
}

/** A list is replaced when it changes, so it is read once. */
const readLists = new WeakMap<readonly string[], (Rule & Written)[]>();

const TOOL_PREFIX = /^tools?\s*:\s*/i;
const IN_BRACKETS = /^([\w.*-]+)\s*\((.*)\)$/s;
const AFTER_COLON = /^([\w.*-]+)\s*:(.*)$/s;
const EVERYTHING = /^(\*+|:\*)$/;

function toolRule(name: string): Extract<Rule, { kind: 'tool' }> {
  if (!/^[\w./*-]+$/.test(name)) {
    throw new Error('give one tool for each rule, as in "tool:patch_file"');
  }

  // `mcp__github` stands for all the tools of that server.
  const own = /^mcp__((?!__).)+$/i.test(name) ? [name, `${name}__*`] : [name];

  return { kind: 'tool', name, pattern: wildcardPattern([...own, ...toolsCalled(name)], 'i') };
}

function hostRule(written: string): Rule {
  const host = written.replace(/\s/g, '').replace(/^(domain:|https?:\/\/)|\/\*+$/gi, '');
  const url = URL.parse(`http://${host.replace(/^\*\./, '')}`);
  // With a scheme of the web, the parser would drop the port 80.
  const port = /:(\d+)\/?$/.exec(host)?.[1];

  if (url?.pathname !== '/' || url.search || /[*,]/.test(url.hostname)) {
    throw new Error('give one host with no path, as in "tool:fetch_url:*.example.com"');
  }

  return { kind: 'host', url, port: port ? Number(port) : undefined, isForSubdomains: host.startsWith('*.') };
}

function pathRule(access: PathRule['access'], written: string, isBracketed: boolean): Rule {
  const path = written.replace(/^(["'])(.*)\1$/s, '$2');

  // To Claude Code, whose spelling the brackets are, one slash is the project's root.
  if (isBracketed && /^\/(?!\/)/.test(path)) {
    throw new Error(`write ".${path}" for a path in the project, or "/${path}" for an absolute one`);
  }

  return { kind: 'path', access, path: path.replace(/^\/\//, '/') };
}

/** A tool's name, and what narrows it: the start of a command, a path or a host. */
function narrowedRule(name: string, detail: string, isBracketed: boolean): Rule {
  const [tool = name.toLowerCase()] = /^(command|cmd)$/i.test(name) ? [COMMAND_TOOL] : toolsCalled(name);

  if (detail === '') {
    throw new Error(`nothing follows "${name}"; write "tool:${tool}" for the whole tool`);
  }

  if (READING_TOOLS.includes(tool) || WRITING_TOOLS.includes(tool)) {
    return pathRule(WRITING_TOOLS.includes(tool) ? 'write' : 'read', detail, isBracketed);
  }

  if (EVERYTHING.test(detail)) {
    return toolRule(tool);
  }

  if (tool.startsWith(COMMAND_TOOL)) {
    return { kind: 'command', words: readCommandWords(detail) };
  }

  if (tool === URL_TOOL) {
    return hostRule(detail);
  }

  throw new Error(
    'write the start of a command, "tool:<name>", "tool:fetch_url:<host>", "read:<path>" or "write:<path>"',
  );
}

function bareRules(text: string): Rule[] {
  if (text === '*') {
    return [toolRule(COMMAND_TOOL)];
  }

  if (ALIASES.has(text) || /^mcp__\S+$/i.test(text)) {
    return [toolRule(text)];
  }

  const command: Rule = { kind: 'command', words: readCommandWords(text) };

  return /^[a-z][\w-]*_[\w*-]+$/i.test(text) ? [command, { ...toolRule(text), isGuess: true }] : [command];
}

/** Each thing that the rule may mean; nothing for a blank one. What it throws says how to mend the rule. */
export function readRule(written: string, list: RuleList): Rule[] {
  const text = written.replace(/\p{Cf}/gu, '').trim();
  const body = text.replace(TOOL_PREFIX, '');
  const [, form = '', literal = ''] = /^(text|pattern|exact)\s*:\s*(\S.*)$/is.exec(text) ?? [];
  const bracketed = IN_BRACKETS.exec(body);
  const [, name, detail = ''] = bracketed ?? AFTER_COLON.exec(body) ?? [];
  // `git:*` is a command, not a tool.
  const isPrefix = body === text && !bracketed && detail.trim() === '*' && !toolsCalled(name ?? '').length;

  if (text === '') {
    return [];
  }

  if (/text|pattern/i.test(form) && list !== 'allow') {
    return [{ kind: 'text', pieces: /pattern/i.test(form) ? literal.split('*') : [literal] }];
  }

  if (/exact/i.test(form) && list === 'allow') {
    return [{ kind: 'command', words: [...readCommandWords(literal), { text: '', isEnd: true }] }];
  }

  if (name !== undefined && !isPrefix) {
    return [narrowedRule(name, detail.trim(), bracketed !== null)];
  }

  return body === text ? bareRules(text) : [toolRule(body)];
}

/** The rules of one kind in a list that was checked when it was read, each with the entry that it came from. */
export function rulesOf<Kind extends Rule['kind']>(
  permissions: Partial<Record<RuleList, readonly string[]>>,
  list: RuleList,
  kind: Kind,
): (Extract<Rule, { kind: Kind }> & Written)[] {
  const entries = permissions[list] ?? [];
  const rules =
    readLists.get(entries) ??
    entries.flatMap((written) => readRule(written, list).map((rule) => ({ ...rule, written })));

  readLists.set(entries, rules);

  return rules.filter((rule): rule is Extract<Rule, { kind: Kind }> & Written => rule.kind === kind);
}

/** Why a rule cannot be used, if it cannot. */
export function problemOf(written: string, list: RuleList): string | undefined {
  try {
    readRule(written, list);

    return undefined;
  } catch (error) {
    return `the ${list} rule ${JSON.stringify(written)} is not understood: ${messageOf(error)}`;
  }
}
