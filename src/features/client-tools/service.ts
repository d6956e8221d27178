import { runCalls } from '../../agent/pipeline/pipeline.ts';
import { specOf } from '../../agent/system-prompt.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { selectModel } from '../../engine/models/selection.ts';
import { describeGrant } from '../../permissions/grants.ts';
import type { ClientCall, ProviderInfo, Service } from '../../protocol/client/requests.ts';
import type { AssistantMessage, ToolMessage, ToolSpec } from '../../protocol/messages.ts';
import { randomCallId } from '../../providers/reply.ts';

/** Every result in a log answers a reply's call, so the call is logged as one, after a note on whose it is. */
function logCall({ chat }: Turn, { id, name, args }: ClientCall): AssistantMessage {
  const { messages, retiredCallIds } = chat.history;
  const isTaken = retiredCallIds.has(id) || messages.some((old) => old.role === 'tool' && old.callId === id);
  const reply: AssistantMessage = {
    role: 'assistant',
    content: [
      { type: 'tool_call', id: isTaken ? randomCallId() : id, name, arguments: JSON.stringify(args) },
    ],
    origin: { provider: 'client', model: 'none' },
    stop: 'end',
  };

  chat.addNote("The user's program made the next call, not you.");
  chat.addMessage(reply);

  return reply;
}

async function runOwnCall(session: ChatContext, call: ClientCall, signal: AbortSignal): Promise<ToolMessage> {
  const turn = session.newTurn(`Tool call: ${call.name}`, signal);

  try {
    await session.prepareTurn(turn);

    return (await runCalls(turn, logCall(turn, call)))[0] as ToolMessage;
  } finally {
    const receipt = await turn.journal.close();

    if (receipt) {
      turn.emit({ type: 'receipt', receipt });
    }

    await turn.chat.file.flush();
  }
}

export function createService({ configuration, servers, session }: FeatureServices): Service<'tools'> {
  return {
    async providers(): Promise<ProviderInfo[]> {
      const active = (await selectModel(configuration))?.vendor;
      const listed = new Set([active ?? [], configuration.vendors.filter((row) => !row.isMenuHidden)].flat());

      return [...listed].map(({ id, name, models }) => ({ id, name, models, active: id === active?.id }));
    },
    servers: async () => servers(),
    list: async ({ chatId }): Promise<ToolSpec[]> => (await session(chatId).offeredTools()).map(specOf),
    grants: async ({ chatId }): Promise<string[]> =>
      session(chatId).policy.sessionGrants.map((grant) => describeGrant(grant, configuration.say)),
    type: async ({ chatId, ...keys }, signal): Promise<string> =>
      (await import('./typing.ts')).typeInTerminal(session(chatId), keys, signal),
    call: async ({ chatId, ...call }, signal): Promise<ToolMessage> =>
      session(chatId).betweenTurns('A tool call', () => runOwnCall(session(chatId), call, signal)),
  };
}
