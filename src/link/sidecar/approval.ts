import * as z from 'zod/mini';
import type { Session } from '../../engine/session.ts';
import type { WireCall } from '../../protocol/stdio-wire.ts';
import { displayOf } from './messages.ts';
import { judgeByRules, noteApproval } from './rules.ts';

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

  if (session.stance.yolo && !personOnly) {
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
    noteApproval(session, command);
  }

  return isApproved;
}
