/** Judges what a file tool reads or writes. */
import { isWithin } from '../workspace/protected-paths.ts';
import type { Context } from './context.ts';
import { isInSkillsFolder, type Place, placeOf, refuseCheckoutWrite } from './places.ts';
import { ASK_MODE_REFUSAL, type Terms, type Verdict } from './verdict.ts';

const REASONS = {
  protected: 'This is a protected path, which may hold secrets.',
  controls: 'Files here can make git or Banana run programs.',
  outside: 'This is outside the workspace.',
  skills: 'A skill gives the model instructions in every project.',
  confined: 'The sandbox does not let anything write here.',
};

/** File tools run in our own process, so under `--sandbox` they are held to what a command may write. */
async function sandboxLetsWrite({ workspace }: Context, place: Place, path: string): Promise<boolean> {
  if (place !== 'outside') {
    return place === 'inside';
  }

  const { accessAt, LayoutPlanner } = await import('../workspace/sandbox/layout.ts');

  return accessAt(new LayoutPlanner(workspace).plan('sandbox'), path) === 'write';
}

export async function judgeFile(context: Context, access: 'read' | 'write', path: string): Promise<Verdict> {
  const { stance, toolIsAllowed } = context;
  const terms: Terms = { confinement: 'none', mayChangeFiles: access === 'write' };
  const allowed: Verdict = { kind: 'allow', terms };
  const place = placeOf(context.workspace, path, access);
  const refusal = access === 'write' && refuseCheckoutWrite(context.workspace, path);

  if (refusal) {
    return refusal;
  }

  if (access === 'write' && stance.mode === 'ask') {
    return ASK_MODE_REFUSAL;
  }

  if (access === 'write' && context.alwaysSandbox && !(await sandboxLetsWrite(context, place, path))) {
    return { kind: 'ask', terms, risk: 'high', reason: REASONS.confined, personOnly: true };
  }

  if (stance.yolo || (place === 'inside' && (access === 'read' || toolIsAllowed || stance.guard))) {
    return allowed;
  }

  const grants = await context.grants();

  if (place === 'inside') {
    return grants.some(({ kind }) => kind === 'edits')
      ? allowed
      : { kind: 'ask', terms, risk: 'medium', grants: [{ kind: 'edits' }] };
  }

  if (access === 'write') {
    return place === 'outside' && isInSkillsFolder(context.workspace, path)
      ? { kind: 'ask', terms, risk: 'medium', reason: REASONS.skills }
      : { kind: 'ask', terms, risk: 'high', reason: REASONS[place] };
  }

  const isOrdinary = place === 'outside';
  const isGranted = grants.some(
    (grant) => grant.kind === 'read' && (isOrdinary ? isWithin(grant.path, path) : grant.path === path),
  );

  return isGranted || (isOrdinary && toolIsAllowed)
    ? allowed
    : {
        kind: 'ask',
        terms,
        risk: isOrdinary ? 'low' : 'high',
        reason: REASONS[place],
        grants: [{ kind: 'read', path }],
      };
}
