/** Judges keys typed into a running terminal, which act with whatever freedom that terminal has. */
import { rulesOf } from '../config/rules.ts';
import type { Confinement } from '../workspace/bounds/confinement.ts';
import { isGrave } from './command-policy.ts';
import { describeConcerns, describeDoubt, findConcerns } from './concerns.ts';
import type { Effect } from './effects.ts';
import { indirectReads } from './indirect-reads.ts';
import { refuseCheckoutCommand } from './places.ts';
import { guardProtected, namesProtected, ruleDenyingPaths } from './protected-commands.ts';
import { checkDenyRules } from './rules.ts';
import { analyse } from './shell/analysis/analyse.ts';
import type { Part } from './shell/parts.ts';
import type { Context } from './verdict.ts';
import {
  askPerson,
  type Clearance,
  holdsChangesBack,
  type Question,
  refusalByRule,
  type Verdict,
} from './verdict.ts';

const INTERRUPT = '\x03';

/** Completion, cursor keys and history change a line in ways that its text does not show. */
const EDITING_KEY = /(?![\n\r])\p{Cc}|![^\s=(]|^\^/mu;

export interface TerminalState {
  confinement: Confinement;
  /** What has been typed since the last complete command. */
  unfinished: string;
}

export async function judgeTyping(
  context: Context,
  { sessionId, command, input }: Extract<Effect, { kind: 'terminal_input' }>,
  { confinement, unfinished }: TerminalState,
): Promise<Verdict> {
  const { workspace, permissionState } = context;
  const typed = (unfinished + input).replace(/\r\n?/g, '\n');
  const analysis = analyse(typed, workspace.root, workspace);
  const { destroys } = analysis;
  const parts = [...analysis.parts, ...(await indirectReads(context, typed, workspace.root, analysis.parts))];
  const terms: Clearance = {
    confinement,
    mayChangeFiles: confinement !== 'read-only',
    ...(namesProtected(workspace, parts) && { opensProtected: true }),
  };
  const refusal = refuseCheckoutCommand(workspace, analysis);
  const isShell = analyse(command, workspace.root, workspace).parts.some(
    (part) => part.kind === 'hidden' || (part.kind === 'program' && part.isPrompt),
  );
  const edits: Part[] = EDITING_KEY.test(typed)
    ? [{ kind: 'hidden', text: input, why: 'edits the line' }]
    : [];
  const { rule = await ruleDenyingPaths(context, { parts, destroys }), doubt } = checkDenyRules(
    permissionState.rules,
    typed,
    [...parts, ...edits],
  );
  const question: Question = {
    kind: 'ask',
    terms,
    risk: 'medium',
    grants: [{ kind: 'terminal', sessionId }],
  };

  if (input === INTERRUPT) {
    return { kind: 'allow', terms };
  }

  if (refusal) {
    return refusal;
  }

  if (rule) {
    return refusalByRule(rule);
  }

  if (holdsChangesBack(permissionState.mode) && confinement !== 'read-only') {
    return askPerson('This mode changes no files, but this terminal is free to.', terms);
  }

  // What is typed to a program other than a shell need not be shell at all.
  if (doubt && isShell) {
    return askPerson(describeDoubt(doubt), terms);
  }

  if (permissionState.yolo) {
    return { kind: 'allow', terms };
  }

  const rules = rulesOf(permissionState.rules, 'allow', 'command').map(({ words }) => words);
  const grave = (await findConcerns(context, parts, { byProof: true, rules })).filter(isGrave);

  if (grave.length > 0) {
    return guardProtected(
      context,
      { kind: 'ask', terms, risk: 'high', reason: describeConcerns(grave) },
      grave,
    );
  }

  const grants = await context.grants();

  if (
    context.toolIsAllowed ||
    grants.some((grant) => grant.kind === 'terminal' && grant.sessionId === sessionId)
  ) {
    return { kind: 'allow', terms };
  }

  if (!permissionState.guard || destroys.length > 0) {
    return question;
  }

  if (confinement === 'none' && (await workspace.sandboxAvailability()).available) {
    return {
      ...question,
      reason: 'This terminal runs outside the sandbox, so Guard does not decide for it.',
    };
  }

  const { safe, reason } = await context.askGuard({ command, typedInput: typed });

  return safe ? { kind: 'allow', terms } : { ...question, reason: `Guard: ${reason}` };
}
