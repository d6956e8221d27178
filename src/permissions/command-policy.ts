/** Judges a command line: deny rules and the mode, then YOLO, proof, rules and grants, Guard, and last the user. */

import { rulesOf } from '../config/rules.ts';
import { speaksBash } from '../platform/windows/shell.ts';
import { originalOf } from '../workspace/bounds/isolation.ts';
import { type Concern, describeConcerns, describeDoubt, findConcerns } from './concerns.ts';
import type { Effect } from './effects.ts';
import type { Grant } from './grants.ts';
import { indirectReads } from './indirect-reads.ts';
import { placeOf, refuseCheckoutCommand } from './places.ts';
import { guardProtected, namesProtected, ruleDenyingPaths } from './protected-commands.ts';
import { checkDenyRules } from './rules.ts';
import { type Analysis, analyse, changesNothing } from './shell/analysis/analyse.ts';
import type { Destruction } from './shell/parts.ts';
import type { Context } from './verdict.ts';
import {
  askPerson,
  type Clearance,
  holdsChangesBack,
  PLAN_ADVICE,
  type Question,
  refusalByMode,
  refusalByRule,
  type Verdict,
} from './verdict.ts';

type Command = Extract<Effect, { kind: 'command' }>;

const NO_SANDBOX_FOR_MODE =
  'This mode changes no files, but this command is not proved read-only and no sandbox can hold it to that.';

const LEAVES_SANDBOX = 'The model asks to run this outside the sandbox, with all your rights.';

/** Neither a rule nor Guard speaks for the user on these. */
export function isGrave({ place }: Concern): boolean {
  return place === 'protected' || place === 'controls';
}

async function isProvedReadOnly(context: Context, analysis: Analysis): Promise<boolean> {
  return (
    analysis.changesNothing &&
    !analysis.readsEnvironment &&
    (await findConcerns(context, analysis.parts, { byProof: true })).length === 0
  );
}

/** In PowerShell or cmd no rule covers a part of a line, but an `exact:` rule covers the line that it spells. */
function isSpelledOutByRule({ workspace, permissionState }: Context, command: string): boolean {
  return (
    !speaksBash(workspace.env) &&
    rulesOf(permissionState.rules, 'allow', 'command').some(
      ({ words, written }) => words.at(-1)?.isEnd && written.replace(/^.*?:/, '').trim() === command.trim(),
    )
  );
}

/** Empty when YOLO, rules, grants and the proof that a program only reads between them cover the whole line. */
async function unsettled(
  context: Context,
  { command, cwd }: Command,
  analysis: Analysis,
): Promise<Concern[]> {
  const { permissionState, toolIsAllowed } = context;
  const { parts } = analysis;
  const grants = permissionState.yolo ? [] : await context.grants();
  const exact = grants.filter(
    (grant) => grant.kind === 'command' && grant.command === command && grant.cwd === cwd,
  );

  if (permissionState.yolo || exact.some((grant) => 'opensProtected' in grant)) {
    return [];
  }

  const concerns = await findConcerns(context, parts, {
    byProof: !analysis.readsEnvironment,
    rules: rulesOf(permissionState.rules, 'allow', 'command').map(({ words }) => words),
    prefixes: grants.flatMap((grant) => (grant.kind === 'prefix' ? grant.prefix : [])),
    edits: grants.some(({ kind }) => kind === 'edits'),
  });
  const hasCoveredProgram = parts.some((part) => part.kind === 'program' && part.conduct !== 'passes');

  // The line may have come to reach a protected file since it was granted.
  if (exact.length > 0 || isSpelledOutByRule(context, command)) {
    return concerns.filter(({ place }) => place === 'protected');
  }

  if (toolIsAllowed) {
    return concerns.filter((concern) => isGrave(concern) || concern.isWrite);
  }

  if (concerns.length === 0 && !hasCoveredProgram && analysis.readsEnvironment) {
    return [{ text: 'No rule covers this command.' }];
  }

  return concerns;
}

function grantsFor({ command, cwd }: Command, concerns: readonly Concern[]): Grant[] {
  const prefixes = concerns.flatMap(({ prefix }) => prefix ?? []);

  return prefixes.length === concerns.length
    ? [...new Set(prefixes)].map((prefix) => ({ kind: 'prefix', prefix }))
    : [{ kind: 'command', command, cwd }];
}

async function lossesOf({ workspace }: Context, analysis: Analysis): Promise<Destruction[]> {
  if (analysis.destroys.length === 0) {
    return [];
  }

  const { resolveDestruction } = await import('./probes.ts');
  const losses: Destruction[] = [];

  for (const planned of analysis.destroys) {
    losses.push(await resolveDestruction(workspace, planned));
  }

  return losses.filter(({ paths }) => paths.length > 0);
}

function writtenPaths(parts: Analysis['parts']): string[] {
  return parts.flatMap((part) => (part.kind === 'file' && part.access === 'write' && part.path) || []);
}

async function decide(context: Context, effect: Command, analysis: Analysis): Promise<Verdict> {
  const { workspace, permissionState, alwaysSandbox } = context;
  const { parts } = analysis;
  const { rule = await ruleDenyingPaths(context, analysis), doubt } = checkDenyRules(
    permissionState.rules,
    effect.command,
    parts,
  );
  const hasSandbox = async (): Promise<boolean> => (await workspace.sandboxAvailability()).available;
  const free: Clearance = {
    confinement: 'none',
    mayChangeFiles: !analysis.changesNothing,
    ...(namesProtected(workspace, parts) && { opensProtected: true }),
  };
  let terms: Clearance = alwaysSandbox ? { ...free, confinement: 'sandbox' } : free;

  if (rule) {
    return refusalByRule(rule);
  }

  if (holdsChangesBack(permissionState.mode) && !(await isProvedReadOnly(context, analysis))) {
    if (writtenPaths(parts).some((path) => placeOf(workspace, path, 'write') !== 'outside')) {
      return refusalByMode(permissionState.mode);
    }

    if (!(await hasSandbox())) {
      return {
        ...askPerson(NO_SANDBOX_FOR_MODE, terms),
        advice: permissionState.mode === 'plan' ? PLAN_ADVICE : undefined,
      };
    }

    terms = { ...free, confinement: 'read-only', mayChangeFiles: false };
  }

  if (
    effect.outsideSandbox &&
    (terms.confinement !== 'none' || (workspace.worktree && (await hasSandbox())))
  ) {
    return askPerson(LEAVES_SANDBOX, free);
  }

  if (doubt) {
    return askPerson(describeDoubt(doubt), terms);
  }

  // A grant names the user's own folder, so that it holds there and in every worktree.
  const granted = { ...effect, cwd: originalOf(workspace.worktree, effect.cwd) };
  const concerns = await unsettled(context, granted, analysis);

  if (concerns.length === 0) {
    return { kind: 'allow', terms };
  }

  const leavesBounds = concerns.some((concern) => isGrave(concern) || concern.isWrite);
  const asked: Question = {
    kind: 'ask',
    terms,
    risk: leavesBounds ? 'high' : analysis.changesNothing ? 'low' : 'medium',
    reason: describeConcerns(concerns),
    grants: grantsFor(granted, concerns),
    canBeSaved: !leavesBounds,
  };
  const question = guardProtected(context, asked, concerns);

  if (!permissionState.guard) {
    return question;
  }

  if (effect.outsideSandbox && (await hasSandbox())) {
    return askPerson(LEAVES_SANDBOX, free);
  }

  if (concerns.some(isGrave) || analysis.destroys.length > 0 || (leavesBounds && !(await hasSandbox()))) {
    return question;
  }

  const { safe, reason } = await context.askGuard({
    command: effect.command,
    directory: effect.cwd,
    findings: describeConcerns(concerns),
  });

  if (!safe) {
    return { ...question, reason: `${question.reason} Guard: ${reason}` };
  }

  const isConfinable = terms.confinement === 'none' && (await hasSandbox());

  return { kind: 'allow', terms: isConfinable ? { ...terms, confinement: 'sandbox' } : terms };
}

async function checkRepositories({ workspace, permissionState }: Context, analysis: Analysis): Promise<void> {
  const { parts } = analysis;
  const needsProof = !permissionState.yolo || holdsChangesBack(permissionState.mode);

  if (needsProof && parts.some((part) => part.kind === 'program' && part.name === 'git')) {
    await (await import('./repository-programs.ts')).withdrawGitProofs(workspace, parts);
    analysis.changesNothing = parts.every(changesNothing);
  }
}

export async function judgeCommand(context: Context, effect: Command): Promise<Verdict> {
  const analysis = analyse(effect.command, effect.cwd, context.workspace);

  analysis.parts.push(...(await indirectReads(context, effect.command, effect.cwd, analysis.parts)));
  // A program works on the directory that it runs in, whether or not it names it.
  analysis.parts.push({ kind: 'file', text: '', path: effect.cwd, access: 'list' });
  await checkRepositories(context, analysis);

  const verdict =
    refuseCheckoutCommand(context.workspace, analysis) ?? (await decide(context, effect, analysis));

  if (verdict.kind !== 'ask') {
    return verdict;
  }

  const destroys = await lossesOf(context, analysis);
  const places = writtenPaths(analysis.parts).map((path) => placeOf(context.workspace, path, 'write'));

  return {
    ...verdict,
    ...(destroys.length > 0 && { risk: 'high', destroys }),
    ...(places.includes('controls') && { writesControls: true }),
  };
}
