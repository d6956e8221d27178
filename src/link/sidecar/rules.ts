import { READING_TOOLS, toolsCalled } from '../../config/tool-names.ts';
import { createPolicy } from '../../engine/permissions.ts';
import type { Session } from '../../engine/session.ts';
import type { Effect } from '../../permissions/effects.ts';
import { holdsChangesBack } from '../../permissions/verdict.ts';
import { realOrAsGiven } from '../../workspace/bounds/protected-paths.ts';

interface KnownCall {
  toolName: string;
  command?: string;
  cwd?: string;
  args?: Record<string, unknown> | null;
}

function effectsOf(
  { workspace }: Session,
  { toolName, command, cwd = workspace.root, args }: KnownCall,
): Effect[] {
  const path = args?.path ?? args?.filepath ?? args?.file_path;
  const isRead = [toolName, ...toolsCalled(toolName)].some((name) => READING_TOOLS.includes(name));

  if (command) {
    return [{ kind: 'command', command, cwd }];
  }

  return typeof path === 'string'
    ? [{ kind: isRead ? 'read' : 'write', path: realOrAsGiven(workspace, path) }]
    : [{ kind: 'undeclared', tool: toolName, source: 'the engine', readOnly: isRead }];
}

/** What our rules, mode and protected paths say, for as much of a call as an external engine tells us. */
export async function judgeByRules(
  session: Session,
  call: KnownCall,
  signal: AbortSignal,
): Promise<{ refusal?: string; personOnly?: true }> {
  const { configuration, workspace, stance, models, emit } = session;
  const policy = createPolicy({
    configuration,
    workspace,
    stance: { ...stance, guard: false },
    models,
    emit,
  });
  const [verdict] = await policy.judge(call.toolName, effectsOf(session, call), signal);

  if (verdict?.kind === 'deny') {
    return { refusal: verdict.reason };
  }

  // Our sandbox cannot hold the engine's commands to reading.
  const isUnheld = holdsChangesBack(stance.mode) && verdict?.terms.confinement === 'read-only';

  return isUnheld || (verdict?.kind === 'ask' && verdict.personOnly) ? { personOnly: true } : {};
}

/** The last command that a person approved in each chat, which the engine may then ask us to run. */
const approvals = new WeakMap<Session, string>();

export function noteApproval(session: Session, command: string): void {
  approvals.set(session, command);
}

/** An approval is good for one run. */
export function takeApproval(session: Session, command: string): boolean {
  return approvals.get(session) === command && approvals.delete(session);
}
