/** What each kind of question looks like, and what its keys do. */
import type {
  Answer,
  ApprovalQuestion,
  ChecklistQuestion,
  ConfirmQuestion,
  Option,
  Question,
  SelectQuestion,
  TextQuestion,
} from '../../../protocol/questions.ts';
import { revealLine } from '../../plain-text.ts';
import { callLine, scopeInWords } from '../display/call-words.ts';
import { cleanLine, clip, wrap } from '../display/layout.ts';
import type { Transcript } from '../display/transcript.ts';
import { Checklist, type Choice, ChoiceList, OptionList } from './choice-list.ts';
import { TextField } from './text-field.ts';

/** About what an approval's own lines take of the screen. */
const PROMPT_ROWS = 9;
/** A scope can quote a long part of the command, and must not push the choices off the screen. */
const MAX_SCOPE_COLUMNS = 120;
const MIN_LIST_ROWS = 3;
const MAX_LIST_ROWS = 12;

export interface QuestionPrompt {
  title: string;
  /** Lines under the title. */
  notes?: string[];
  control: ChoiceList | OptionList | Checklist | TextField;
  hint: string;
  onEscape(): void;
}

export interface PromptContext {
  transcript: Transcript;
  screenHeight: number;
  answer(answer: Answer): void;
  interrupt(): void;
  /** Puts another prompt in this one's place, for the same question. */
  replace(prompt: QuestionPrompt): void;
  /** Prints what an approval covers, and returns its height. */
  showForApproval(question: ApprovalQuestion): number;
}

/** Printed rather than live, so that no part of it is cut off by a short window. */
function printDetails({ transcript }: PromptContext, details: string | undefined): void {
  if (details) {
    transcript.text(details.split(/\r?\n/).map(revealLine).join('\n'));
  }
}

function listRows({ screenHeight }: PromptContext): number {
  return Math.max(MIN_LIST_ROWS, Math.min(MAX_LIST_ROWS, screenHeight - PROMPT_ROWS));
}

function approvalPrompt(question: ApprovalQuestion, context: PromptContext): QuestionPrompt {
  const { theme } = context.transcript;
  const { say } = theme;
  const { display, reason, risk, sessionScope, projectScope } = question;
  const rows = context.showForApproval(question);
  const tooTall = rows > context.screenHeight - PROMPT_ROWS;

  const denial = (): QuestionPrompt => ({
    title: say('Deny. Tell the model why, or what to do instead (optional)'),
    control: new TextField({}, theme, (text) =>
      context.answer({ decision: 'deny', reason: text || undefined }),
    ),
    hint: say('Enter to deny · Esc to go back'),
    onEscape: () => context.replace(prompt),
  });

  const lasting = (
    key: Choice['key'],
    label: string,
    decision: 'session' | 'always',
    scope?: string,
  ): Choice[] =>
    scope === undefined
      ? []
      : [
          {
            key,
            label,
            hint: clip(revealLine(scopeInWords(scope, display, say)), MAX_SCOPE_COLUMNS),
            pick: (): void => context.answer({ decision }),
          },
        ];

  const choices: Choice[] = [
    { key: 'y', label: say('Allow Once'), pick: () => context.answer({ decision: 'once' }) },
    ...lasting('a', say('Allow for Session'), 'session', sessionScope),
    ...lasting('p', say('Always Allow in This Project'), 'always', projectScope),
    { key: 'n', label: say('Deny'), pick: () => context.replace(denial()) },
  ];

  const prompt: QuestionPrompt = {
    title:
      display.command === undefined ? say('Allow {0}?', callLine(display, say)) : say('Run this command?'),
    notes: [
      ...(reason
        ? [(risk === 'high' ? theme.danger : theme.warning)(reason.split('\n').map(revealLine).join('\n'))]
        : []),
      ...(tooTall ? [theme.warning(say('It takes {0} lines: scroll up to read it all.', rows))] : []),
    ],
    control: new ChoiceList(choices, theme),
    hint: say('↑↓ and Enter, or a letter · Esc to interrupt'),
    onEscape: context.interrupt,
  };

  return prompt;
}

/** Answers, and leaves the question and what was chosen in the transcript. */
function settle(context: PromptContext, title: string, shown: string, answer: Answer): void {
  const { transcript } = context;
  const { muted, accent } = transcript.theme;

  transcript.add(wrap(`${muted(cleanLine(title))} ${cleanLine(shown)}`, transcript.width, accent('? ')));
  context.answer(answer);
}

function selectPrompt(
  { title, details, options, initial }: SelectQuestion,
  context: PromptContext,
): QuestionPrompt {
  const { theme } = context.transcript;
  const pick = ({ label, value }: Option): void => settle(context, title, label, value);

  printDetails(context, details);

  return {
    title,
    control: new OptionList(options, theme, listRows(context), pick, initial),
    hint: theme.say('↑↓ and Enter · Type to search · Esc to cancel'),
    onEscape: () => context.answer(null),
  };
}

function checklistPrompt({ title, options }: ChecklistQuestion, context: PromptContext): QuestionPrompt {
  const { theme } = context.transcript;

  const confirm = (ticked: Option[]): void => {
    const values = ticked.map(({ value }) => value);

    settle(context, title, ticked.map(({ label }) => label).join(', ') || theme.say('(none)'), values);
  };

  return {
    title,
    control: new Checklist(options, theme, listRows(context), confirm),
    hint: theme.say('↑↓ and Space to tick · Enter to confirm · Esc to cancel'),
    onEscape: () => context.answer(null),
  };
}

function confirmPrompt({ title, details }: ConfirmQuestion, context: PromptContext): QuestionPrompt {
  const { say } = context.transcript.theme;
  const choices: Choice[] = [
    { key: 'y', label: say('Yes'), pick: () => settle(context, title, say('Yes'), true) },
    { key: 'n', label: say('No'), pick: () => settle(context, title, say('No'), false) },
  ];

  printDetails(context, details);

  return {
    title,
    control: new ChoiceList(choices, context.transcript.theme, choices.length - 1),
    hint: say('↑↓ and Enter, or a letter · Esc to cancel'),
    onEscape: () => context.answer(null),
  };
}

function textPrompt(question: TextQuestion, context: PromptContext): QuestionPrompt {
  const { say } = context.transcript.theme;
  const { title, secret } = question;

  return {
    title,
    control: new TextField(question, context.transcript.theme, (text) =>
      settle(context, title, secret && text ? say('(hidden)') : text, text),
    ),
    hint: say('Enter to confirm · Esc to cancel'),
    onEscape: () => context.answer(null),
  };
}

/** Prints whatever must be read before answering, and returns the prompt. */
export function openPrompt(question: Question, context: PromptContext): QuestionPrompt {
  switch (question.kind) {
    case 'approve':
      return approvalPrompt(question, context);
    case 'select':
      return selectPrompt(question, context);
    case 'checklist':
      return checklistPrompt(question, context);
    case 'confirm':
      return confirmPrompt(question, context);
    case 'text':
      return textPrompt(question, context);
  }
}
