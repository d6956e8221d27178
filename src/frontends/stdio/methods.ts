/** The methods that the client may call. */
import { randomUUID } from 'node:crypto';
import type { Handlers } from '../../platform/stdio-channel.ts';
import type { SavedChat } from '../../protocol/client/requests.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Result } from '../../protocol/stdio-wire.ts';
import type { Engines } from './engines.ts';
import { asManyAsFit, chatIdOf, messagesOf, sessionOf } from './history.ts';
import type { StdioSessions } from './sessions.ts';

const PROTOCOL_VERSION = '1.0.0';

export function createHandlers(engines: Engines, sessions: StdioSessions): Handlers {
  /** For the calls that name no session. */
  const ownSessionId = randomUUID();
  const listSaved = async (): Promise<SavedChat[]> => (await engines.at()).request('chats.list');

  async function findSaved(sessionId: string): Promise<SavedChat | undefined> {
    const ids = [sessions.find(sessionId)?.chatId ?? chatIdOf(sessionId), sessionId];

    return (await listSaved()).find(({ id }) => ids.includes(id));
  }

  return {
    ping: () => ({ version: PROTOCOL_VERSION, uptime_ms: Math.round(performance.now()) }),

    async 'chat.start'(params): Promise<Result<'chat.start'>> {
      const session = sessions.take(params.session_id || randomUUID());

      await session.start(params);

      return { session_id: session.id };
    },

    'chat.cancel': ({ session_id }) => ({ cancelled: sessions.find(session_id)?.cancel() ?? false }),

    'chat.jobs': async ({ session_id, argument }) =>
      (await sessions.find(session_id)?.jobs(argument)) ?? { text: '', jobs: [] },

    async 'approval.respond'({ session_id, tool_call_id, approved }): Promise<Result<'approval.respond'>> {
      if (!(await sessions.find(session_id)?.respond(tool_call_id, approved))) {
        throw new BananaError('not_found', `No call "${tool_call_id}" of that session waits for approval.`);
      }

      return {};
    },

    'session.list': async () => ({ sessions: asManyAsFit((await listSaved()).map(sessionOf)) }),

    async 'session.load'({ session_id }): Promise<Result<'session.load'>> {
      const saved = await findSaved(session_id);

      if (!saved) {
        throw new BananaError('not_found', `There is no saved session "${session_id}".`);
      }

      const client = await engines.at();
      const chat = { chatId: saved.id };
      const all = messagesOf(
        saved,
        await client.request('chats.read', chat),
        await client.request('chats.times', chat),
      );
      const messages = asManyAsFit(all.toReversed()).reverse();

      return { messages, omitted: all.length - messages.length || undefined };
    },

    async 'session.delete'({ session_id }): Promise<Result<'session.delete'>> {
      const session = sessions.find(session_id);
      // A session whose chat was open elsewhere has gone on in a copy.
      const ids = [chatIdOf(session_id), session_id, session?.chatId];

      await session?.close();

      const saved = (await listSaved()).filter(({ id }) => ids.includes(id));

      for (const { id } of saved) {
        await (await engines.at()).request('chats.delete', { chatId: id });
      }

      return { deleted: saved.length > 0 };
    },

    'provider.list': async () => ({ providers: await (await engines.at()).request('tools.providers') }),

    async 'tool.list'(): Promise<Result<'tool.list'>> {
      const client = await engines.forTools();
      const { id } = (await client.openChat()).status;

      try {
        return { tools: await client.request('tools.list', { chatId: id }) };
      } finally {
        await client.request('chats.close', { chatId: id });
      }
    },

    // A server's command line and error output may hold a secret, so they stay out.
    'mcp.list': async () => ({
      servers: (await (await engines.at()).request('tools.servers')).map(({ name, state, tools: names }) => ({
        name,
        state,
        tools: names,
      })),
    }),

    'tool.call': (params) =>
      sessions.take(params.session_id || ownSessionId).callTool(params, !params.session_id),
  };
}
