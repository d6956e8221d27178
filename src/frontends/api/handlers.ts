/** What each request on the socket does. */

import type { CommandResult } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { requestUntil, untilStopped } from '../stopping.ts';
import { fillCommand } from '../typed-command.ts';
import type { EventFrames } from './event-frames.ts';
import type { Hub, HubMember } from './hub.ts';
import type { Reply } from './replies.ts';
import type { SocketRequest } from './requests.ts';
import { listSessions, usageOf, wireMessages } from './shapes.ts';

export type QueuedRequest = Exclude<SocketRequest, { type: 'auth' | 'cancel' | 'permission_response' }>;

/** The connection that a request came on. */
export interface Caller extends HubMember {
  hub: Hub;
  frames: EventFrames;
  /** The chat that the client has been told of. */
  knownChatId: string | undefined;
}

async function chat(connection: Caller, text: string, signal: AbortSignal): Promise<Reply> {
  const { session, frames, sender } = connection;

  if (text.trim() === '') {
    throw new BananaError('invalid_input', '"text" must have some text.');
  }

  const { client, chatId } = await session.openChat();

  if (chatId !== connection.knownChatId && !signal.aborted) {
    const title =
      (await client.status(chatId)).title ?? (await client.request('chats.titleFor', { prompt: text }));

    connection.knownChatId = chatId;
    sender.send({ type: 'session_started', sessionId: chatId, title });
  }

  frames.reset();

  const prompt = await untilStopped(client, chatId, signal, () => fillCommand(client, chatId, { text }));
  const result = prompt && (await untilStopped(client, chatId, signal, () => client.send(chatId, prompt)));

  if (result?.outcome === 'failed') {
    throw new BananaError(result.failure.code, result.failure.message);
  }

  return {
    type: 'done',
    ...(result?.outcome === 'done'
      ? { finalResponse: result.text, failedCheck: result.failedCheck }
      : { finalResponse: frames.text, cancelled: true }),
    usage: usageOf((await client.status(chatId)).spending),
    sessionId: chatId,
    generatedImages: frames.images,
  };
}

/** Runs a command whose Markdown is a summary. Without one, its text says why. */
async function summarise(
  { session }: Caller,
  command: string,
  signal: AbortSignal,
): Promise<{ summary: string; chatId: string }> {
  const { client, chatId } = await session.openChat();
  const { markdown, text }: CommandResult =
    (await untilStopped(client, chatId, signal, () => client.runCommand(chatId, command))) ?? {};

  if (markdown === undefined) {
    throw new BananaError('stopped', text ?? 'Stopped. Nothing was changed.');
  }

  return { summary: markdown, chatId };
}

async function load(connection: Caller, sessionId: string): Promise<Reply> {
  await connection.hub.free(sessionId, connection);

  const { status, messages } = await connection.session.load(sessionId);

  connection.knownChatId = status.id;

  return {
    type: 'session_loaded',
    sessionId: status.id,
    title: status.title ?? '',
    messages: wireMessages(messages),
  };
}

async function signIn({ hub, sender }: Caller, client: Client, signal: AbortSignal): Promise<Reply> {
  if (hub.isSigningIn) {
    throw new BananaError('busy', "A sign-in is already running. Finish it from the server's terminal.");
  }

  hub.isSigningIn = true;
  sender.send({
    type: 'codex_login_started',
    message: "Sign in to ChatGPT at the address that the server's terminal shows.",
  });

  try {
    await requestUntil(client, 'settings.signInToChatGpt', undefined, signal);

    return { type: 'codex_login_finished', success: true };
  } catch (error) {
    return { type: 'codex_login_finished', success: false, error: messageOf(error) };
  } finally {
    hub.isSigningIn = false;
  }
}

/** Resolves to the request's last frame. */
export async function answerRequest(
  connection: Caller,
  request: QueuedRequest,
  signal: AbortSignal,
): Promise<Reply> {
  const { session } = connection;
  const client = await session.client();

  switch (request.type) {
    case 'chat':
      return chat(connection, request.text, signal);
    case 'update_config':
      return {
        type: 'config_updated',
        config: await session.updateSettings(request.config, request.save === true),
      };
    case 'set_workspace':
      await session.moveTo(request.path);

      return { type: 'workspace_updated', path: request.path };
    case 'list_sessions':
      return { type: 'sessions_list', sessions: await listSessions(client) };
    case 'load_session':
      return load(connection, request.sessionId);
    case 'list_memories': {
      const memories = await client.request('memory.list');

      return { type: 'memories_list', memories: memories.map((memory) => ({ ...memory })) };
    }
    case 'add_memory': {
      const { id, fact } = await client.request('memory.add', { fact: request.fact });

      return { type: 'memory_added', id, fact };
    }
    case 'delete_memory':
      return { type: 'memory_deleted', id: (await client.request('memory.delete', { id: request.id })).id };
    case 'clear_history':
      await session.clear();

      return { type: 'history_cleared' };
    case 'clean': {
      const { summary, chatId } = await summarise(connection, '/clean', signal);
      const messages = await client.request('chats.context', { chatId });

      return {
        type: 'clean_complete',
        summary,
        messages: [{ role: 'system', content: summary }, ...wireMessages(messages)],
      };
    }
    case 'init':
      return { type: 'init_complete', summary: (await summarise(connection, '/init', signal)).summary };
    case 'trigger_codex_login':
      return signIn(connection, client, signal);
  }
}
