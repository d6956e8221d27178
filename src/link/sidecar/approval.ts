/** Applies our rules to an external engine's calls, and asks the user about them. */

import * as z from 'zod/mini';
import { READING_TOOLS, toolsCalled } from '../../config/tool-names.ts';
import { createPolicy } from '../../engine/permissions.ts';
import type { Session } from '../../engine/session.ts';
import type { Effect } from '../../permissions/effects.ts';
import { holdsChangesBack } from '../../permissions/verdict.ts';
import type { WireCall } from '../../protocol/stdio-wire.ts';
import { realOrAsGiven } from '../../workspace/bounds/protected-paths.ts';
import { displayOf } from './messages.ts';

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
  const { configuration, workspace, permissionState, models, emit } = session;
  const policy = createPolicy({
    configuration,
    workspace,
    permissionState: { ...permissionState, guard: false },
    userChat: session.chat,
    models,
    emit,
  });
  const [verdict] = await policy.judge(call.toolName, effectsOf(session, call), signal);

  if (verdict?.kind === 'deny') {
    return { refusal: verdict.reason };
  }

  // Our sandbox cannot hold the engine's commands to reading.
  const isUnheld = holdsChangesBack(permissionState.mode) && verdict?.terms.confinement === 'read-only';

  return isUnheld || (verdict?.kind === 'ask' && verdict.personOnly) ? { personOnly: true } : {};
}

/** The last command that a person approved in each chat, which the engine may then ask us to run. */
const approvals = new WeakMap<Session, string>();

/** An approval is good for one run. */
export function takeApproval(session: Session, command: string): boolean {
  return approvals.get(session) === command && approvals.delete(session);
}

const maybeText = z.nullish(z.string());

export const approvalSchema = z.object({
  tool_call_id: z.string(),
  tool_name: maybeText,
  description: maybeText,
  command: maybeText,
  risk: maybeText,
});

/** Decides an external engine's `approval_needed`. `call` is what it has told us of the call before. */
export async function decideApproval(
  session: Session,
  needed: z.infer<typeof approvalSchema>,
  call: WireCall | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  const toolName = needed.tool_name || call?.name || 'tool';
  const known = displayOf({ name: toolName, args: call?.args });
  const command = needed.command || known.command;
  const { refusal, personOnly } = await judgeByRules(
    session,
    { toolName, command, args: call?.args },
    signal,
  );

  if (refusal) {
    session.emit({
      type: 'notice',
      level: 'warning',
      text: session.configuration.say('Denied {0}: {1}', toolName, refusal),
    });

    return false;
  }

  if (session.permissionState.yolo && !personOnly) {
    return true;
  }

  // The protocol carries no diff, so the arguments are all that shows what a write would do.
  const details = command || !call?.args ? undefined : JSON.stringify(call.args, null, 2);
  const answer = await session.asker(signal)({
    kind: 'approve',
    callId: needed.tool_call_id,
    toolName,
    display: { ...known, subject: known.subject || needed.description || '', command, details },
    reason: (known.subject && needed.description) || undefined,
    personOnly,
    risk: needed.risk === 'low' || needed.risk === 'high' ? needed.risk : 'medium',
  });

  const isApproved = answer !== null && answer.decision !== 'deny' && !(personOnly && answer.automatic);

  if (isApproved && personOnly && command) {
    approvals.set(session, command);
  }

  return isApproved;
}
