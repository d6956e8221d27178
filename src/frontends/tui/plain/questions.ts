/** Each kind of question as lines to read, and the reading of the line that answers it. */

import type { Say } from '../../../i18n/language.ts';
import type {
  Answer,
  ApprovalAnswer,
  ApprovalQuestion,
  ChecklistQuestion,
  ConfirmQuestion,
  Option,
  Question,
  SelectQuestion,
  TextQuestion,
} from '../../../protocol/questions.ts';
import { revealLine } from '../../plain-text.ts';
import { besideCommand, callTitle, scopeInWords } from '../display/call-words.ts';
import { cleanLine } from '../display/layout.ts';

export interface PlainQuestion {
  lines: string[];
  /** How to answer. It is repeated after a line that is no answer. */
  hint: string;
  /** Returns undefined for a line that is no answer. */
  read(line: string): Answer | undefined;
}

function revealed(...texts: (string | undefined)[]): string[] {
  return texts.flatMap((text) => (text ? text.trimEnd().split('\n').map(revealLine) : []));
}

function optionLine({ label, hint }: Option, index: number): string {
  return cleanLine(`${index + 1}. ${label}${hint ? ` (${hint})` : ''}`);
}

function approval(
  { display, reason, sessionScope, projectScope }: ApprovalQuestion,
  say: Say,
): PlainQuestion {
  const { command, details, diff } = display;
  const title = callTitle(display.title, say);
  const decisions = new Map<string, ApprovalAnswer['decision'] | undefined>([
    ['y', 'once'],
    ['yes', 'once'],
    ['a', sessionScope === undefined ? undefined : 'session'],
    ['p', projectScope === undefined ? undefined : 'always'],
  ]);

  return {
    lines: revealed(
      say('Approval needed: {0}', `${title} ${besideCommand(display)}`.trim()),
      command,
      details,
      diff,
      reason,
      `y: ${say('Allow Once')}`,
      sessionScope && `a: ${say('Allow for Session')} (${scopeInWords(sessionScope, display, say)})`,
      projectScope &&
        `p: ${say('Always Allow in This Project')} (${scopeInWords(projectScope, display, say)})`,
      `n: ${say('Deny')}`,
    ),
    hint: say('Type a letter. After n you may add a reason.'),
    read(line): Answer | undefined {
      const denial = /^no?(?:[\s,:]+(.*))?$/is.exec(line);
      const decision = decisions.get(line.toLowerCase());

      return denial ? { decision: 'deny', reason: denial[1] || undefined } : decision && { decision };
    },
  };
}

function select({ title, details, options }: SelectQuestion, say: Say): PlainQuestion {
  return {
    lines: [...revealed(details), cleanLine(title), ...options.map(optionLine)],
    hint: say('Type a number, or nothing to cancel.'),
    read: (line) => (line === '' ? null : options[Number(line) - 1]?.value),
  };
}

function checklist({ title, options }: ChecklistQuestion, say: Say): PlainQuestion {
  return {
    lines: [
      cleanLine(title),
      ...options.map(
        (option, index) => `${optionLine(option, index)}: ${option.checked ? say('on') : say('off')}`,
      ),
    ],
    hint: say('Type the numbers to switch, or nothing to keep them all.'),
    read(line): Answer | undefined {
      const switched = (line.match(/[^\s,]+/g) ?? []).map((word) => options[Number(word) - 1]);

      return switched.includes(undefined)
        ? undefined
        : options.filter((option) => option.checked !== switched.includes(option)).map(({ value }) => value);
    },
  };
}

function confirm({ title, details }: ConfirmQuestion, say: Say): PlainQuestion {
  return {
    lines: [...revealed(details), cleanLine(title)],
    hint: say('Type y or n.'),
    read: (line) => (/^(y|yes|n|no)$/i.test(line) ? /^y/i.test(line) : undefined),
  };
}

function text({ title, initial, secret }: TextQuestion, say: Say): PlainQuestion {
  const visible = initial
    ? say('Type the answer, or nothing for {0}', cleanLine(initial))
    : say('Type the answer.');

  return {
    lines: [cleanLine(title)],
    hint: secret ? say('Type the answer. It is not shown.') : visible,
    read: (line) => line || (initial ?? ''),
  };
}

export function plainQuestion(question: Question, say: Say): PlainQuestion {
  switch (question.kind) {
    case 'approve':
      return approval(question, say);
    case 'select':
      return select(question, say);
    case 'checklist':
      return checklist(question, say);
    case 'confirm':
      return confirm(question, say);
    case 'text':
      return text(question, say);
  }
}
