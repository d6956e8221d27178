/** An `ask` rule matches what the same deny rule would, and puts the call to a person. */

import { rulesOf } from '../config/rules.ts';
import { COMMAND_TOOL } from '../config/tool-names.ts';
import { type Effect, runsCommand } from './effects.ts';
import { denyingRule } from './places.ts';
import { ruleDenyingPaths } from './protected-commands.ts';
import { checkDenyRules } from './rules.ts';
import { analyse } from './shell/analysis/analyse.ts';
import { ruleForHost } from './url-policy.ts';
import type { Context } from './verdict.ts';

/** A line that cannot be checked against the rules is asked about too. */
async function ruleForLine(context: Context, line: string, cwd: string): Promise<string | undefined> {
  const { rules } = context.permissionState;
  const analysis = analyse(line, cwd, context.workspace);
  const { rule, doubt } = checkDenyRules(rules, line, analysis.parts);

  return (
    rule ??
    (await ruleDenyingPaths(context, analysis)) ??
    (doubt && rulesOf(rules, 'deny', 'command')[0]?.written)
  );
}

function ruleForEffect(
  context: Context,
  effect: Effect,
  unfinishedIn: (id: string) => string,
): Promise<string | undefined> | string | undefined {
  switch (effect.kind) {
    case 'read':
    case 'write':
      return denyingRule(context, effect.kind, effect.path);
    case 'command':
      return ruleForLine(context, effect.command, effect.cwd);
    case 'terminal_input':
      return ruleForLine(
        context,
        (unfinishedIn(effect.sessionId) + effect.input).replace(/\r\n?/g, '\n'),
        context.workspace.root,
      );
    case 'url':
      return effect.wasCleared ? undefined : ruleForHost(context, 'deny', new URL(effect.url));
    case 'undeclared':
      return undefined;
  }
}

/** Why the call needs a person, if a rule says so. `unfinishedIn` gives what was typed into a terminal before. */
export async function reasonToAsk(
  given: Context,
  toolName: string,
  effects: readonly Effect[],
  unfinishedIn: (sessionId: string) => string,
): Promise<string | undefined> {
  const rules = { deny: given.permissionState.rules.ask };
  const context = { ...given, permissionState: { ...given.permissionState, rules } };
  const names = [
    toolName,
    ...(effects.some(runsCommand) ? [COMMAND_TOOL] : []),
    ...effects.flatMap((effect) =>
      effect.kind === 'undeclared' ? [effect.tool, effect.fullName ?? effect.tool] : [],
    ),
  ];
  let rule = rulesOf(rules, 'deny', 'tool').find(({ pattern }) =>
    names.some((name) => pattern.test(name)),
  )?.written;

  for (const effect of effects) {
    rule ??= await ruleForEffect(context, effect, unfinishedIn);
  }

  return rule && `The ask rule "${rule}" may cover this.`;
}
