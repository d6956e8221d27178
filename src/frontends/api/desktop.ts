/** The requests behind the panels of Banana Code's desktop client, in the shapes that it reads. */
import type { Client } from '../../protocol/client/client.ts';
import { BananaError } from '../../protocol/errors.ts';
import { NOTHING_SPENT } from '../../protocol/spending.ts';
import { runJobs } from '../jobs.ts';
import { requestUntil } from '../stopping.ts';
import type { Reply } from './replies.ts';
import type { ImageGenChange } from './requests.ts';
import type { ApiSession } from './session.ts';
import { usageOf } from './shapes.ts';

/** Opens no chat for the sake of a question about it, since that needs a model. */
async function chatIdOf(session: ApiSession): Promise<string | undefined> {
  return session.chatId === undefined ? undefined : (await session.openChat()).chatId;
}

export async function contextInfo(session: ApiSession, client: Client): Promise<Reply> {
  const chatId = await chatIdOf(session);
  const status = chatId ? await client.status(chatId) : undefined;
  const shares = chatId ? await client.request('chats.shares', { chatId }) : { system: 0, chat: 0, tools: 0 };
  const total = status?.context.tokens ?? 0;
  const partsOf = (whole: number): typeof shares & { other: number } => ({
    system: Math.round(shares.system * whole),
    chat: Math.round(shares.chat * whole),
    tools: Math.round(shares.tools * whole),
    other: 0,
  });

  return {
    type: 'context_info',
    breakdown: { total, ...partsOf(total), percentages: partsOf(100) },
    cost: usageOf(status?.spending ?? NOTHING_SPENT),
  };
}

export async function permissionsList(session: ApiSession, client: Client): Promise<Reply> {
  const chatId = await chatIdOf(session);

  return {
    type: 'permissions_list',
    permissions: chatId ? await client.request('tools.grants', { chatId }) : [],
  };
}

export async function jobsList(
  session: ApiSession,
  client: Client,
  argument?: string | null,
): Promise<Reply> {
  const chatId = await chatIdOf(session);

  return {
    type: 'jobs_list',
    ...(chatId ? await runJobs(client, chatId, argument) : { text: '', jobs: [] }),
  };
}

export async function betaFeatures(client: Client): Promise<Reply> {
  const betas = await client.request('settings.betas');

  return {
    type: 'beta_features',
    features: betas.map(({ id, label, warning = '', isOn }) => ({
      name: id,
      label,
      description: warning,
      enabled: isOn,
      beta: true,
    })),
    enabled: betas.filter(({ isOn }) => isOn).map(({ id }) => id),
  };
}

/** What the change leaves out stays, but for `enabled`. With no model named, the server's first is taken. */
export async function setImageGen(
  session: ApiSession,
  change: ImageGenChange,
  signal: AbortSignal,
): Promise<Reply> {
  const client = await session.client();
  const { imageGen: before = {} } = await client.request('settings.read');
  const baseUrl = change.baseUrl?.trim() || undefined;
  const imageGen = {
    ...before,
    enabled: change.enabled ?? true,
    baseUrl: baseUrl ?? before.baseUrl,
    model: (change.model?.trim() ?? before.model) || undefined,
    realtimeProgress: change.realtimeProgress ?? before.realtimeProgress ?? true,
  };

  if (imageGen.enabled && !imageGen.model) {
    imageGen.model = (await requestUntil(client, 'images.models', { baseUrl }, signal)).models[0];

    if (!imageGen.model) {
      throw new BananaError('not_found', 'The image server lists no model. Name one in "config.model".');
    }
  }

  return { type: 'config_updated', config: await session.updateSettings({ imageGen }, true) };
}

export async function typeInTerminal(
  session: ApiSession,
  { sessionId, input }: { sessionId: string; input?: string | null },
  signal: AbortSignal,
): Promise<Reply> {
  const { client, chatId } = await session.openChat();
  const result = await requestUntil(client, 'tools.type', { chatId, sessionId, input: input ?? '' }, signal);

  return { type: 'terminal_output', sessionId, result };
}
