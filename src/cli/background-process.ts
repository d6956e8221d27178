/** The process of one background chat. */
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import type { EngineOptions, Holder } from '../engine/configuration/options.ts';
import { createBanana } from '../features/index.ts';
import { BackgroundHost } from '../frontends/background/host.ts';
import { printDiagnostic } from '../frontends/headless.ts';
import { acceptClient } from '../link/attach.ts';
import { backgroundFiles, type Order, saveSetup, shareLog } from '../platform/background-chats.ts';
import { receiveOrder } from '../platform/detached.ts';
import { findDirectories } from '../platform/environment.ts';
import type { ChatStatus } from '../protocol/chat.ts';
import { BananaError, failureOf } from '../protocol/errors.ts';
import type { Host } from '../protocol/host.ts';
import type { LaunchReply } from '../protocol/open-chats.ts';
import type { RunFlags } from './arguments.ts';
import { engineOptions } from './engine-options.ts';

type Flags = Partial<RunFlags>;

/** No key is saved. Once the chat may have left the model of its flags, its log alone says which it has. */
function flagsToSave(given: Flags, { mode, yolo }: ChatStatus, hasOtherModel: boolean): Flags {
  const { llmKey: _key, ...flags } = given;
  const { provider: _1, model: _2, llmBackend: _3, llmModel: _4, llmUrl: _5, ...withoutModel } = flags;

  return { ...(hasOtherModel ? withoutModel : flags), promptType: mode, yolo };
}

async function hold(
  order: Order,
  options: EngineOptions,
  reply: (reply: LaunchReply) => void,
): Promise<number> {
  const { commandName, cwd, flags = {} } = order;
  const holder: Holder = {
    kind: 'background',
    serve: (_client, socket, token) =>
      void acceptClient(host.admit(once(socket, 'close').catch(() => {})), socket, token),
  };
  const client = createBanana({ ...options, holder });
  const directories = findDirectories(options.host);
  let first: ChatStatus | undefined;
  let saved = '';

  async function save(chatId: string, problem: string | undefined): Promise<void> {
    const status = await client.status(chatId);

    first ??= status;

    const hasOtherModel = !!order.moved || status.provider !== first.provider || status.model !== first.model;
    const setup = { commandName, cwd, problem, flags: flagsToSave(flags, status, hasOtherModel) };
    const text = JSON.stringify([chatId, setup]);

    if (text !== saved) {
      saveSetup(directories, chatId, setup);
      saved = text;
      shareLog(directories, order.chatId, chatId);
    }
  }

  const host = new BackgroundHost(client, order, { ready: (chatId): void => reply({ chatId }), save });

  return host.run().finally(() => client.close());
}

export async function runBackgroundProcess(host: Host): Promise<number> {
  const [order, reply] = (await receiveOrder<Order, LaunchReply>()) ?? [];

  if (!order || !reply) {
    throw new BananaError('invalid_input', 'To start a background chat, use run --background.');
  }

  const flags: Flags = order.flags ?? {};
  const options = {
    ...engineOptions(order.commandName ?? 'banana', flags, host),
    // A chat from a terminal goes on as it was, with the same tools and the same prompt.
    interactive: order.moved !== undefined,
    // A patch is saved when the task's turns end, and would lack what a later turn does.
    wakesForJobs: !flags.patchOut,
    timeLimitMs: flags.timeout,
  };
  const run = (where: EngineOptions): Promise<number> => hold(order, where, reply);

  try {
    if (!flags.worktree) {
      return await run(options);
    }

    const { inWorktree } = await (await import('../features/attempts/index.ts')).loadWorktreeRun();

    return await inWorktree(options, printDiagnostic, run, order.isNew ? undefined : order.chatId);
  } catch (error) {
    if (order.isNew) {
      rmSync(backgroundFiles(findDirectories(host), order.chatId).log, { force: true });
    }

    reply({ failure: failureOf(error) });

    throw error;
  }
}
