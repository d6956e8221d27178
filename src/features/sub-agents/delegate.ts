/** Runs a sub-agent to its final answer. */
import type { RunContext, ToolOutput } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { openHelperChoice, subagentModel } from '../../engine/helper-models.ts';
import type { TurnResult } from '../../protocol/events.ts';
import type { Delegation } from './tool.ts';

const MAX_ANSWER_CHARACTERS = 30_000;

/** A role that may start a job may also wait for it and end it. */
const JOB_TOOLS = ['wait_for', 'terminate_terminal_session'];

const FINAL_MESSAGE_NOTE =
  'Another agent gave you this task, and reads only your last message. Make that message complete by itself.';

function outputOf(result: TurnResult, readOnly: boolean): ToolOutput {
  const leftovers = readOnly ? '' : ' It may have changed files: look before you go on.';

  if (result.outcome !== 'done') {
    const cause = result.outcome === 'failed' ? `failed: ${result.failure.message}` : 'was interrupted.';

    return { text: `The sub-agent ${cause}${leftovers}`, isError: true };
  }

  const { text } = result;
  const cut =
    text.length > MAX_ANSWER_CHARACTERS
      ? `\n[The answer is cut at ${MAX_ANSWER_CHARACTERS} characters.]`
      : '';

  return {
    text: text.slice(0, MAX_ANSWER_CHARACTERS).trim() + cut || `The sub-agent gave no answer.${leftovers}`,
  };
}

export async function delegate(
  parent: ChatContext,
  { role, task, contextFiles }: Delegation,
  { callId, signal }: RunContext,
): Promise<ToolOutput> {
  const { withheld } = role;
  const tools = withheld
    ? (role.tools ?? (await parent.offeredTools()).map(({ name }) => name)).filter(
        (name) => !withheld.includes(name),
      )
    : role.tools;
  const jobTools = JOB_TOOLS.filter(
    (name) => tools?.includes('execute_command') && !withheld?.includes(name),
  );
  const child = parent.openChild({
    id: callId,
    label: role.name,
    purpose: 'delegate',
    choice: await openHelperChoice(parent, subagentModel(parent, role.model), signal),
    journal: parent.turn.journal,
    readOnly: role.readOnly,
    // Any role may read back what was trimmed from its own chat.
    tools: tools && [...tools, 'search_history', ...jobTools],
    sections: { 'Your role': `${role.instructions.trim()}\n\n${FINAL_MESSAGE_NOTE}` },
  });
  // The sub-agent reads them itself, so that the rules for reading hold.
  const files =
    contextFiles.length > 0
      ? `\n\nRead these files first:\n${contextFiles.map((file) => `- ${file}`).join('\n')}`
      : '';

  try {
    return outputOf(await child.run({ text: task + files, literal: true }, signal), role.readOnly);
  } finally {
    await child.close();
  }
}
