/** Puts the engine's questions to the editor's user. */
import type {
  AgentContext,
  ClientCapabilities,
  ElicitationPropertySchema,
  EnumOption,
  PermissionOption,
  ToolCall,
} from '@agentclientprotocol/sdk';
import type { Answer, ApprovalAnswer, ApprovalQuestion, Option, Question } from '../../protocol/questions.ts';
import { plainText, revealLine } from '../plain-text.ts';
import { revealed, verbatim } from './calls.ts';
import { fenced, quoted } from './markdown.ts';
import type { SessionUpdates } from './updates.ts';

/** An editor draws a button for each choice of a permission request. */
const MAX_BUTTONS = 12;
/** No option of the engine's has this value. */
const DISMISS = 'banana:dismiss';

export interface Editor {
  connection: AgentContext;
  capabilities: ClientCapabilities;
}

export interface Asking extends Editor {
  sessionId: string;
  updates: SessionUpdates;
  /** Aborts when the engine no longer waits for the answer. */
  signal: AbortSignal;
}

type Dialog = Exclude<Question, ApprovalQuestion>;

/** Resolves to the option that was picked. A question about no running call gets a card of its own. */
async function pick<Choice extends PermissionOption>(
  { connection, sessionId, updates, signal }: Asking,
  toolCall: ToolCall,
  options: Choice[],
): Promise<Choice | undefined> {
  const needsCard = !updates.isOpen(toolCall.toolCallId);
  let picked: Choice | undefined;

  if (needsCard) {
    updates.open(toolCall);
  }

  try {
    const { outcome } = await connection.request(
      'session/request_permission',
      { sessionId, toolCall, options },
      { cancellationSignal: signal, stopWaitingOnCancel: true },
    );

    picked = options.find(({ optionId }) => outcome.outcome === 'selected' && outcome.optionId === optionId);

    return picked;
  } finally {
    if (needsCard) {
      updates.close(toolCall.toolCallId, picked?.kind.startsWith('allow') ?? false);
    }
  }
}

async function approve(asking: Asking, question: ApprovalQuestion): Promise<Answer> {
  const { callId, toolName, display, reason, sessionScope, projectScope } = question;
  const call = asking.updates.describe(callId, toolName, display);
  const options: (PermissionOption & { optionId: ApprovalAnswer['decision'] })[] = [
    { optionId: 'once', name: 'Allow once', kind: 'allow_once' },
  ];

  if (sessionScope) {
    options.push({
      optionId: 'session',
      name: `Allow for this session: ${revealLine(sessionScope)}`,
      kind: 'allow_always',
    });
  }

  if (projectScope) {
    options.push({
      optionId: 'always',
      name: `Always allow in this project: ${revealLine(projectScope)}`,
      kind: 'allow_always',
    });
  }

  options.push({ optionId: 'deny', name: 'Deny', kind: 'reject_once' });

  const content = [...(reason ? [revealed(reason)] : []), ...call.content];

  return { decision: (await pick(asking, { ...call, content }, options))?.optionId ?? 'deny' };
}

/** A client may be set to allow every permission request, so this is asked in a form, whose default is no. */
async function approveInPerson(asking: Asking, { display, reason }: ApprovalQuestion): Promise<Answer> {
  const { title, subject, command = subject, details } = display;

  if (!asking.capabilities.elicitation?.form) {
    asking.updates.notice(
      'warning',
      'Only you can approve this call, and this editor has no forms to ask in, so it is denied. Use banana in a terminal.',
    );

    return { decision: 'deny', automatic: true };
  }

  const message = [title, command, details, reason].filter(Boolean).join('\n\n');
  const answer = await fillIn(asking, message.split('\n').map(revealLine).join('\n'), {
    type: 'boolean',
    title: 'Allow once',
    default: false,
  });

  return { decision: answer === true ? 'once' : 'deny' };
}

function labelOf({ label, hint }: Option): string {
  return plainText(hint ? `${label} (${hint})` : label);
}

function detailsOf(dialog: Dialog): string | undefined {
  return 'details' in dialog ? dialog.details : undefined;
}

async function askWithButtons(asking: Asking, dialog: Dialog, choices: Option[]): Promise<string | null> {
  const details = detailsOf(dialog);
  const picked = await pick<PermissionOption>(
    asking,
    {
      toolCallId: dialog.id,
      title: plainText(dialog.title),
      kind: 'other',
      content: details ? [verbatim(details)] : [],
    },
    [
      ...choices.map((choice) => ({
        optionId: choice.value,
        name: labelOf(choice),
        kind: 'allow_once' as const,
      })),
      { optionId: DISMISS, name: 'Cancel', kind: 'reject_once' },
    ],
  );

  return picked && picked.optionId !== DISMISS ? picked.optionId : null;
}

function fieldOf(dialog: Exclude<Dialog, { kind: 'confirm' }>): ElicitationPropertySchema {
  if (dialog.kind === 'text') {
    return { type: 'string', default: dialog.initial };
  }

  const choices = dialog.options.map(
    (option): EnumOption => ({ const: option.value, title: labelOf(option) }),
  );

  return dialog.kind === 'select'
    ? { type: 'string', oneOf: choices }
    : {
        type: 'array',
        items: { anyOf: choices },
        default: dialog.options.filter(({ checked }) => checked).map(({ value }) => value),
      };
}

/** Asks a form with one field. */
async function fillIn(
  { connection, sessionId, signal }: Asking,
  message: string,
  field: ElicitationPropertySchema,
): Promise<Answer> {
  const response = await connection.request(
    'elicitation/create',
    {
      mode: 'form',
      sessionId,
      message,
      requestedSchema: { type: 'object', properties: { answer: field }, required: ['answer'] },
    },
    { cancellationSignal: signal, stopWaitingOnCancel: true },
  );

  // The engine checks that the answer fits the question.
  return response.action === 'accept' ? (Object(response.content).answer ?? null) : null;
}

/** Rejects when the editor answers with an error, or with something that the protocol does not allow. */
export async function askEditor(asking: Asking, question: Question): Promise<Answer> {
  if (question.kind === 'approve') {
    return question.personOnly ? approveInPerson(asking, question) : approve(asking, question);
  }

  if (question.kind === 'confirm') {
    return (await askWithButtons(asking, question, [{ value: 'yes', label: 'Yes' }])) === 'yes';
  }

  // The protocol forbids asking for a secret in a form.
  if (asking.capabilities.elicitation?.form && !(question.kind === 'text' && question.secret)) {
    const message = [question.title, detailsOf(question)].filter(Boolean).join('\n\n');

    return fillIn(asking, plainText(message), fieldOf(question));
  }

  if (question.kind === 'select' && question.options.length <= MAX_BUTTONS) {
    return askWithButtons(asking, question, question.options);
  }

  asking.updates.paragraph(
    quoted(
      `This editor cannot ask "${question.title}". Put the answer after the command, or use banana in a terminal.`,
    ),
  );

  if (question.kind !== 'text') {
    asking.updates.paragraph(fenced(question.options.map(labelOf).join('\n')));
  }

  return null;
}
