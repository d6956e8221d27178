/** Reads what a hook printed as a decision, in any of the shapes that hooks are written in. */

import { stripVTControlCharacters } from 'node:util';
import { tryJson } from '../../platform/fallback.ts';
import { isRecord } from '../../platform/records.ts';

export interface HookAnswer {
  /** `unclear` is output that looks like a decision, but is none that can be carried out. */
  decision: 'block' | 'unclear' | 'ask' | 'allow';
  reason?: string;
}

const GRAVEST_FIRST: readonly HookAnswer['decision'][] = ['block', 'unclear', 'ask', 'allow'];

const WORDS: [RegExp, HookAnswer['decision']][] = [
  [/^(block(ed)?|deny|denied|reject(ed)?|refused?|forbid(den)?|disallow(ed)?)$/i, 'block'],
  [/^(ask|confirm)$/i, 'ask'],
  [/^(allow(ed)?|approved?|accept(ed)?|pass(ed)?|continue|proceed|ok|none|)$/i, 'allow'],
];

/** Keys are compared in lower case, with no `_` or `-`. */
const DECISION_KEY = /^(permission)?decision$|^permission$|^behaviou?r$/;
/** These may also hold a word that is no decision, as in a line of a log. */
const LOOSE_KEY = /^(action|verdict|result|status)$/;
const REASON_KEY = /(reason|message)$/;

const JSON_TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}]/g;
/** Where JSON is broken, as by a quote in the reason, the decision can often still be read. */
const SPELLED_OUT = /decision\\?["']?\s*[:=]\s*\\?["']?(\w+)/gi;
const BARE_WORD = /^["']?(\w+)["']?(?:[.!]?$|\s*[:-]\s*(.*))/s;

function decisionOf(word: unknown): HookAnswer['decision'] | undefined {
  return typeof word === 'string' ? WORDS.find(([pattern]) => pattern.test(word.trim()))?.[1] : undefined;
}

/** The JSON objects in a text, and the text that is left without them. */
function splitObjects(text: string): { objects: Record<string, unknown>[]; rest: string } {
  const objects: Record<string, unknown>[] = [];
  let rest = '';
  let taken = 0;
  let start = 0;
  let depth = 0;

  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (token === '{') {
      start = depth === 0 ? index : start;
      depth += 1;
    } else if (token === '}' && depth > 0) {
      depth -= 1;

      const object = depth === 0 && tryJson<Record<string, unknown>>(text.slice(start, index + 1));

      if (object) {
        objects.push(object);
        rest += text.slice(taken, start);
        taken = index + 1;
      }
    }
  }

  return { objects, rest: (rest + text.slice(taken)).trim() };
}

/** Other objects inside are data, such as the call's own arguments in a hook that echoes its input. */
function fieldsOf(object: Record<string, unknown>, depth = 0): [string, unknown][] {
  return Object.entries(object).flatMap(([name, value]): [string, unknown][] => {
    const key = name.toLowerCase().replace(/[\s_-]/g, '');
    const isWrapper = key === 'hookspecificoutput' || DECISION_KEY.test(key) || LOOSE_KEY.test(key);

    return isRecord(value) && isWrapper && depth < 2 ? fieldsOf(value, depth + 1) : [[key, value]];
  });
}

function decisionIn([key, value]: [string, unknown], isGuard: boolean): HookAnswer['decision'] | undefined {
  const flag = String(value).toLowerCase();

  if (value === null) {
    return undefined;
  }

  if (DECISION_KEY.test(key)) {
    return decisionOf(value) ?? 'unclear';
  }

  if (LOOSE_KEY.test(key)) {
    return decisionOf(value);
  }

  // After the call, `continue: false` asks for the turn to end, which is no objection.
  const isGoAhead = /^(allow(ed)?|approved?)$/.test(key) || (isGuard && /^(continue|ok)$/.test(key));
  const isStop = decisionOf(key) === 'block' || key === 'cancel';

  if ((isStop && flag === 'true') || (isGoAhead && flag === 'false')) {
    return 'block';
  }

  // To run the call as it was would be to run what the hook wanted changed.
  return key === 'updatedinput' ? 'unclear' : undefined;
}

function answersIn(object: Record<string, unknown>, isGuard: boolean): HookAnswer[] {
  const fields = fieldsOf(object);
  const said = fields.find(([key, value]) => REASON_KEY.test(key) && value)?.[1];
  const reason = typeof said === 'string' ? said : JSON.stringify(said);

  return fields.flatMap((field) => {
    const decision = decisionIn(field, isGuard);

    return decision ? { decision, reason } : [];
  });
}

function answersInText(text: string, isGuard: boolean): HookAnswer[] {
  const spelledOut = [...text.matchAll(SPELLED_OUT)].flatMap(([, word]) => decisionOf(word) ?? []);
  const [, word, reason] = BARE_WORD.exec(text) ?? [];
  const isBroken = /^\s*\{\s*["'“]?\w+["'”]?\s*[:=]/m.test(text) && spelledOut.length === 0;

  // After the call, plain output is for the model to read.
  if (!isGuard) {
    return text.startsWith('{') ? spelledOut.map((decision) => ({ decision, reason: text })) : [];
  }

  return [
    ...spelledOut.map((decision) => ({ decision, reason: text })),
    ...(decisionOf(word) === 'block' ? [{ decision: 'block' as const, reason }] : []),
    ...(isBroken ? [{ decision: 'unclear' as const }] : []),
  ];
}

/** The gravest thing that the output says. `isGuard` is for a hook that runs before the call. */
export function readAnswer(stdout: string, stderr: string, isGuard: boolean): HookAnswer {
  const { objects, rest } = splitObjects(stripVTControlCharacters(stdout));
  const misplaced = splitObjects(stderr).objects.flatMap((object) => answersIn(object, isGuard));
  const answers = [
    ...objects.flatMap((object) => answersIn(object, isGuard)),
    ...answersInText(rest, isGuard),
    ...misplaced.filter(({ decision }) => isGuard && decision === 'block'),
  ];
  const rank = ({ decision }: HookAnswer): number => GRAVEST_FIRST.indexOf(decision);

  return answers.toSorted((first, second) => rank(first) - rank(second))[0] ?? { decision: 'allow' };
}
