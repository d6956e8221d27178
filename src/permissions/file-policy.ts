/** Judges what a file tool reads or writes. */
import { isWithin } from '../platform/paths.ts';
import type { Grant } from './grants.ts';
import {
  denyingRule,
  isInSkillsFolder,
  isPathAllowed,
  type Place,
  placeOf,
  refuseCheckoutWrite,
  ruleToOpen,
} from './places.ts';
import type { Context } from './verdict.ts';
import {
  askPerson,
  type Clearance,
  PLAN_ADVICE,
  type Question,
  refusalByMode,
  refusalByRule,
  type Verdict,
} from './verdict.ts';

const REASONS = {
  protected: 'This is a protected path, which may hold secrets.',
  controls: 'Files here can make git or Banana run programs.',
  outside: 'This is outside the workspace.',
  skills: 'A skill gives the model instructions in every project.',
  confined: 'The sandbox does not let anything write here.',
  plan: 'This is plan mode, and the plan is not approved yet.',
};

const PROTECTED_ADVICE =
  'Do not reach it another way. Work from a template such as .env.example or from the code that uses it, or tell the user what you need.';

function protectedQuestion(terms: Clearance, openingRule: string): Question {
  return { ...askPerson(REASONS.protected, terms), advice: PROTECTED_ADVICE, openingRule };
}

/** File tools run in our own process, so under `--sandbox` they are held to what a command may write. */
async function sandboxLetsWrite({ workspace }: Context, place: Place, path: string): Promise<boolean> {
  if (place !== 'outside') {
    return place === 'inside';
  }

  const { accessAt, LayoutPlanner } = await import('../workspace/sandbox/layout.ts');

  return accessAt(new LayoutPlanner(workspace).plan('sandbox'), path) === 'write';
}

async function judgeWrite(context: Context, place: Place, path: string, terms: Clearance): Promise<Verdict> {
  const { workspace, permissionState, toolIsAllowed } = context;
  const refusal = refuseCheckoutWrite(workspace, path);

  if (refusal || permissionState.mode === 'ask') {
    return refusal ?? refusalByMode(permissionState.mode);
  }

  // With no grant on offer, and none looked at, each edit is approved by itself.
  if (permissionState.mode === 'plan') {
    return {
      kind: 'ask',
      terms,
      risk: place === 'inside' ? 'medium' : 'high',
      reason: place === 'inside' ? REASONS.plan : `${REASONS.plan} ${REASONS[place]}`,
      personOnly: true,
      advice: PLAN_ADVICE,
    };
  }

  if (context.alwaysSandbox && !(await sandboxLetsWrite(context, place, path))) {
    return askPerson(REASONS.confined, terms);
  }

  if (permissionState.yolo || (place !== 'controls' && isPathAllowed(context, 'write', path))) {
    return { kind: 'allow', terms };
  }

  if (place === 'inside') {
    return toolIsAllowed ||
      permissionState.guard ||
      (await context.grants()).some(({ kind }) => kind === 'edits')
      ? { kind: 'allow', terms }
      : { kind: 'ask', terms, risk: 'medium', grants: [{ kind: 'edits' }] };
  }

  if (place === 'protected') {
    return protectedQuestion(terms, ruleToOpen(context, 'write', path));
  }

  return place === 'outside' && isInSkillsFolder(workspace, path)
    ? { kind: 'ask', terms, risk: 'medium', reason: REASONS.skills }
    : { kind: 'ask', terms, risk: 'high', reason: REASONS[place] };
}

async function judgeRead(context: Context, place: Place, path: string, terms: Clearance): Promise<Verdict> {
  const { permissionState, toolIsAllowed } = context;
  const isOrdinary = place === 'outside';
  const grants: Grant[] = [{ kind: 'read', path }];
  const covers = (grant: Grant): boolean =>
    grant.kind === 'read' && (isOrdinary ? isWithin(grant.path, path) : grant.path === path);

  if (
    place === 'inside' ||
    permissionState.yolo ||
    (isOrdinary && toolIsAllowed) ||
    isPathAllowed(context, 'read', path) ||
    (await context.grants()).some(covers)
  ) {
    return { kind: 'allow', terms };
  }

  return isOrdinary
    ? { kind: 'ask', terms, risk: 'low', reason: REASONS.outside, grants }
    : { ...protectedQuestion(terms, ruleToOpen(context, 'read', path)), grants };
}

export async function judgeFile(context: Context, access: 'read' | 'write', path: string): Promise<Verdict> {
  const place = placeOf(context.workspace, path, access);
  const rule = denyingRule(context, access, path);
  const terms: Clearance = {
    confinement: 'none',
    mayChangeFiles: access === 'write',
    ...(place === 'protected' && { opensProtected: true }),
  };

  if (rule) {
    return refusalByRule(rule);
  }

  const verdict = await (access === 'write' ? judgeWrite : judgeRead)(context, place, path, terms);

  return verdict.kind === 'ask' && place === 'controls' ? { ...verdict, writesControls: true } : verdict;
}
