/** `banana core`: the engine on stdin and stdout. */

import { Channel } from '../../platform/stdio-channel.ts';
import type { ClientOptions, OpenClient } from '../../protocol/client/options.ts';
import { WireError } from '../../protocol/stdio-wire.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { onOutsideStop, printDiagnostic } from '../headless.ts';
import { Engines } from './engines.ts';
import { createHandlers } from './methods.ts';
import { keepPace } from './pace.ts';
import { StdioSessions } from './sessions.ts';

interface CoreOptions {
  hostLlm?: boolean;
  hostShell?: boolean;
  /** False when the client shows its model's text itself. */
  echo?: boolean;
  version: string;
  cwd: string;
}

export async function runCore(openClient: OpenClient, options: CoreOptions): Promise<number> {
  const { stdin, stdout } = process;
  const supplies: ClientOptions = {
    attended: true,
    hostModel: options.hostLlm ? (params, signal) => channel.request('llm.chat', params, signal) : undefined,
    hostShell: options.hostShell
      ? (params, signal) => channel.request('shell.run', params, signal)
      : undefined,
    hostTools: (chatId) => sessions.ofChat(chatId)?.tools ?? [],
    whenRead: keepPace(stdin, stdout),
  };
  const engines = new Engines((chosen) => openClient({ ...supplies, ...chosen }), options.cwd, {
    hear: (event): void => sessions.ofChat(event.chatId)?.hear(event),
    answers: ({ chatId }): boolean => sessions.ofChat(chatId) !== undefined,
  });
  const sessions: StdioSessions = new StdioSessions(engines, {
    sendsText: !options.hostLlm || options.echo !== false,
    notify: (event): void => channel.notify(event),
    callClient: (params, signal) => channel.request('tool.call', params, signal),
  });
  const channel: Channel = new Channel(stdin, stdout, {
    handlers: createHandlers(engines, sessions),
    onEvent: (): void => {},
    onFault: (problem): void =>
      channel.notify({
        type: 'error',
        data: { code: 'bad_params', message: `Ignored a line that ${problem}.` },
      }),
  });

  if (stdin.isTTY) {
    printDiagnostic(`The engine of version ${options.version} waits for JSON lines. Ctrl+D ends it.`);
  }

  const exitCode = await new Promise<number>((resolve) => {
    stdin.once('end', () => resolve(EXIT_CODES.done)).on('error', () => resolve(EXIT_CODES.failure));
    onOutsideStop((cause) => resolve(cause.exitCode));
  });

  stdin.destroy();

  const stopped = sessions.stopAll();

  await channel.end(new WireError('closed', 'The client has closed the connection.'));
  await stopped;
  await engines.close();

  return exitCode;
}
