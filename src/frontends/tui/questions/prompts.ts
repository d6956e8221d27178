/** What each kind of question looks like, and what its keys do. */
import { plural } from '../../../protocol/plural.ts';
import type {
  Answer,
  ApprovalQuestion,
  ConfirmQuestion,
  Question,
  SelectQuestion,
  TextQuestion,
} from '../../../protocol/questions.ts';
import { cleanLine, clip, revealLine, wrap } from '../layout.ts';
import type { Transcript } from '../transcript.ts';
import { type Choice, ChoiceList } from './choice-list.ts';
import { TextField } from './text-field.ts';

/** About what an approval's own lines take of the screen. */
const PROMPT_ROWS = 9;
/** A scope can quote the whole command, which is already printed, and must not push the choices off the screen. */
const MAX_SCOPE_COLUMNS = 120;

export interface Prompt {
  title: string;
  /** Lines under the title. */
  notes?: string[];
  control: ChoiceList | TextField;
  hint: string;
  onEscape(): void;
}

export interface PromptContext {
  transcript: Transcript;
  screenHeight: number;
  answer(answer: Answer): void;
  interrupt(): void;
  /** Puts another prompt in this one's place, for the same question. */
  replace(prompt: Prompt): void;
  /** Prints what an approval covers, and returns its height. */
  showForApproval(question: ApprovalQuestion): number;
}

function approvalPrompt(question: ApprovalQuestion, context: PromptContext): Prompt {
  const { theme } = context.transcript;
  const { display, reason, risk, sessionScope, projectScope } = question;
  const rows = context.showForApproval(question);
  const tooTall = rows > context.screenHeight - PROMPT_ROWS;

  const denial = (): Prompt => ({
    title: 'Deny. Tell the model why, or what to do instead (optional)',
    control: new TextField({}, theme, (text) =>
      context.answer({ decision: 'deny', reason: text || undefined }),
    ),
    hint: 'Enter to deny · Esc to go back',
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
            hint: clip(revealLine(scope), MAX_SCOPE_COLUMNS),
            pick: (): void => context.answer({ decision }),
          },
        ];

  const choices: Choice[] = [
    { key: 'y', label: 'Allow Once', pick: () => context.answer({ decision: 'once' }) },
    ...lasting('a', 'Allow for Session', 'session', sessionScope),
    ...lasting('p', 'Always Allow in This Project', 'always', projectScope),
    { key: 'n', label: 'Deny', pick: () => context.replace(denial()) },
  ];

  const prompt: Prompt = {
    title:
      display.command === undefined
        ? `Allow ${display.title} ${revealLine(display.subject)}?`
        : 'Run this command?',
    notes: [
      ...(reason
        ? [(risk === 'high' ? theme.danger : theme.warning)(reason.split('\n').map(revealLine).join('\n'))]
        : []),
      ...(tooTall ? [theme.warning(`It takes ${plural(rows, 'line')}: scroll up to read it all.`)] : []),
    ],
    control: new ChoiceList(choices, theme),
    hint: '↑↓ and Enter, or a letter · Esc to interrupt',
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

function selectPrompt({ title, options }: SelectQuestion, context: PromptContext): Prompt {
  const choices = options.map(({ value, label, hint }) => ({
    label,
    hint,
    pick: (): void => settle(context, title, label, value),
  }));

  return {
    title,
    control: new ChoiceList(choices, context.transcript.theme),
    hint: '↑↓ and Enter · Esc to cancel',
    onEscape: () => context.answer(null),
  };
}

function confirmPrompt({ title, details }: ConfirmQuestion, context: PromptContext): Prompt {
  const choices: Choice[] = [
    { key: 'y', label: 'Yes', pick: () => settle(context, title, 'Yes', true) },
    { key: 'n', label: 'No', pick: () => settle(context, title, 'No', false) },
  ];

  // Printed rather than live, so that no part of it is cut off by a short window.
  if (details) {
    context.transcript.text(details.split(/\r?\n/).map(revealLine).join('\n'));
  }

  return {
    title,
    control: new ChoiceList(choices, context.transcript.theme, choices.length - 1),
    hint: '↑↓ and Enter, or a letter · Esc to cancel',
    onEscape: () => context.answer(null),
  };
}

function textPrompt(question: TextQuestion, context: PromptContext): Prompt {
  const { title, secret } = question;

  return {
    title,
    control: new TextField(question, context.transcript.theme, (text) =>
      settle(context, title, secret && text ? '(hidden)' : text, text),
    ),
    hint: 'Enter to confirm · Esc to cancel',
    onEscape: () => context.answer(null),
  };
}

/** Prints whatever must be read before answering, and returns the prompt. */
export function openPrompt(question: Question, context: PromptContext): Prompt {
  switch (question.kind) {
    case 'approve':
      return approvalPrompt(question, context);
    case 'select':
      return selectPrompt(question, context);
    case 'checklist':
      throw new Error('This screen cannot show a checklist.');
    case 'confirm':
      return confirmPrompt(question, context);
    case 'text':
      return textPrompt(question, context);
  }
}
