/** The two ways into the background: `run --background`, and `/background`. */
import type { EngineOptions } from '../engine/configuration/options.ts';
import { EXIT_CODES } from '../frontends/exit-codes.ts';
import { print } from '../frontends/headless.ts';
import { marker } from '../frontends/run/event-lines.ts';
import { gatherTask } from '../frontends/run/task.ts';
import { startBackgroundChat } from '../platform/background-chats.ts';
import { productVariable } from '../platform/environment.ts';
import { BananaError, failureOf } from '../protocol/errors.ts';
import type { MovedChat } from '../protocol/open-chats.ts';
import type { RunFlags } from './arguments.ts';
import { chatToResume } from './resume-offer.ts';
import type { SharedFlags } from './server-arguments.ts';

export async function runInBackground(options: EngineOptions, given: RunFlags): Promise<number> {
  const { host, commandName } = options;
  const { prompt: _prompt, resume, ...flags } = given;

  if ((flags.sidecar ?? productVariable(host.env, 'CORE_BIN')) !== undefined) {
    throw new BananaError(
      'invalid_input',
      "--background needs Banana's own engine, so it cannot take a sidecar.",
    );
  }

  const task = await gatherTask(given);
  const resumed = resume === undefined ? undefined : await chatToResume(options, resume);
  const { chatId, said } = await startBackgroundChat(host, {
    commandName,
    cwd: host.cwd,
    flags,
    task,
    chatId: resumed,
  });

  process.stderr.write(said);
  process.stdout.write(`${JSON.stringify(marker('start', { session_id: chatId, elapsed_ms: 0 }))}\n`);

  return EXIT_CODES.done;
}

/** This process has let go of the chat and its worktree. */
export async function continueInBackground(
  { host, commandName }: EngineOptions,
  { resume: _resume, ...flags }: SharedFlags,
  moved: MovedChat,
): Promise<void> {
  const { chatId } = moved;

  try {
    await startBackgroundChat(host, { commandName, cwd: host.cwd, flags, chatId, moved });
  } catch (error) {
    const { code, message } = failureOf(error);
    const lines = [
      `The chat could not go on in the background. ${message}`,
      ...moved.queued.map((text) => `Not sent: ${text}`),
      `It is saved: ${commandName}${flags.worktree ? ' --worktree' : ''} --resume ${chatId}`,
    ];

    throw new BananaError(code, lines.join('\n'));
  }

  print(`The chat goes on in the background. To come back:\n${commandName} attach ${chatId}`);
}
