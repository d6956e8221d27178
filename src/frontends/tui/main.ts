import type { Client } from '../../protocol/client.ts';
import type { Environment } from '../../protocol/host.ts';
import { spendingInWords } from '../../protocol/spending.ts';
import { SIGNAL_EXIT_CODES } from '../exit-codes.ts';
import { Chat } from './chat.ts';
import { cleanLine } from './layout.ts';
import { LiveArea } from './live-area.ts';
import { Screen } from './screen.ts';
import { Theme } from './theme.ts';
import { Transcript } from './transcript.ts';

export interface ChatOptions {
  resume?: string | true;
  env: Environment;
  version: string;
  commandName: string;
}

/** Calls `exit` on a signal or when the terminal goes away. Returns the way to stop hearing signals. */
function watchForExit(exit: (code: number) => void): () => void {
  const hangUp = (): void => exit(SIGNAL_EXIT_CODES.SIGHUP);
  const listeners = Object.entries(SIGNAL_EXIT_CODES).map(([signal, code]) => ({
    signal,
    listener: (): void => exit(code),
  }));

  // These stay for good: restoring a terminal that is gone fails too.
  process.stdin.on('end', hangUp).on('error', hangUp);
  process.stdout.on('error', hangUp);

  for (const { signal, listener } of listeners) {
    process.on(signal, listener);
  }

  return () => {
    for (const { signal, listener } of listeners) {
      process.off(signal, listener);
    }
  };
}

/** Runs the interactive chat on the process's terminal, and resolves to the exit code. */
export async function runChat(client: Client, options: ChatOptions): Promise<number> {
  let exit: (code: number) => void;
  const exited = new Promise<number>((resolve) => {
    exit = resolve;
  });

  const theme = new Theme(options.env);
  const screen = new Screen();
  const transcript = new Transcript(screen, theme);
  const chat = new Chat(client, screen, transcript, () => exit(0));
  const liveArea = new LiveArea(chat, theme, options.env.HOME);
  const closeScreen = (): void => screen.close();
  const stopWatching = watchForExit((code) => exit(code));

  // Node prints a crash after its monitors have run, so the report lands on a restored terminal.
  process.on('uncaughtExceptionMonitor', closeScreen);

  transcript.header(options.version);
  screen.addChild(liveArea);
  screen.setFocus(liveArea);
  screen.start();
  screen.renderNow();

  const unsubscribe = client.subscribe((event) => chat.handle(event));

  try {
    return await Promise.race([exited, chat.open(options.resume).then(() => exited)]);
  } finally {
    await chat.stop();
    unsubscribe();

    if (chat.status && chat.hasMessages) {
      const command = `${options.commandName} --resume ${cleanLine(chat.status.id)}`;

      transcript.add([
        theme.muted(spendingInWords(chat.status.spending)),
        theme.muted('To continue this chat:'),
        command,
      ]);
    }

    closeScreen();
    stopWatching();
    process.off('uncaughtExceptionMonitor', closeScreen);
  }
}
