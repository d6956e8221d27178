/** Judges a tool of an MCP server or a plugin. Nothing is known of what it does, so Guard has no say. */

import type { UndeclaredEffect } from './effects.ts';
import type { Context } from './verdict.ts';
import { type Clearance, holdsChangesBack, namesTool, refusalByMode, type Verdict } from './verdict.ts';

/** Rules are matched against the tool that does the work, which may be reached through another. */
export async function judgeUndeclared(context: Context, effect: UndeclaredEffect): Promise<Verdict> {
  const { permissionState } = context;
  const terms: Clearance = { confinement: 'none', mayChangeFiles: true };

  if (namesTool(permissionState.rules, 'deny', effect.tool, effect.fullName)) {
    return { kind: 'deny', reason: `the user's rule denies the tool ${effect.tool}.` };
  }

  if (holdsChangesBack(permissionState.mode) && !effect.readOnly) {
    return refusalByMode(permissionState.mode, 'runs no outside tool that may change something');
  }

  const isGranted = (await context.grants()).some(
    (grant) => grant.kind === 'tool' && grant.name === effect.tool,
  );

  return permissionState.yolo ||
    namesTool(permissionState.rules, 'allow', effect.tool, effect.fullName) ||
    isGranted
    ? { kind: 'allow', terms }
    : {
        kind: 'ask',
        terms,
        risk: 'medium',
        reason: `This tool comes from ${effect.source}, and runs outside the sandbox.`,
        grants: [{ kind: 'tool', name: effect.tool }],
      };
}
