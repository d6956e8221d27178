import type { Preferences } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import { ScreenChat } from './chat.ts';
import { leaveChat } from './controls/leaving.ts';
import { type ChatOptions, watchForExit } from './controls/lifetime.ts';
import { cleanLine } from './display/layout.ts';
import { Screen } from './display/screen.ts';
import { Theme } from './display/theme.ts';
import { Transcript } from './display/transcript.ts';
import { LiveArea } from './live-area.ts';
import type { Handover } from './plain/main.ts';

/** Resolves to the exit code, or to a handover when the settings turn out to ask for plain mode. */
async function runScreen(client: Client, options: ChatOptions): Promise<number | Handover> {
  let exit: (code: number) => void;
  let exitCode: number | undefined;
  const exited = new Promise<number>((resolve) => {
    exit = (code): void => {
      exitCode ??= code;
      resolve(code);
    };
  });

  const theme = new Theme(options.env);
  const screen = new Screen();
  const transcript = new Transcript(screen, theme);
  const chat = new ScreenChat(client, screen, transcript, () => exit(0));
  const liveArea = new LiveArea(chat, screen, theme);
  const closeScreen = (): void => screen.close();
  // While another program has the terminal, Ctrl+C is meant for that one.
  const stopWatching = watchForExit(
    (code) => exit(code),
    () => screen.isSuspended,
  );

  async function open(preferences: Preferences | null): Promise<number | Handover> {
    if (!preferences) {
      return 0;
    }

    if (preferences.plain) {
      await screen.terminal.drainInput();

      return { preferences, submitted: chat.dispatcher.queue, draft: chat.composer.getText() };
    }

    await chat.open(preferences, options);

    return exited;
  }

  // Node prints a crash after its monitors have run, so the report lands on a restored terminal.
  process.on('uncaughtExceptionMonitor', closeScreen);

  screen.addChild(liveArea);
  screen.setFocus(liveArea);
  screen.start();
  screen.renderNow();

  // Starting the engine holds up the event loop, so what was typed during the launch is read and drawn first.
  await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));

  const unsubscribe = options.attached ? undefined : client.subscribe(chat.dispatcher.hear);

  void options.attached?.closed.then(() => exit(0));

  try {
    return await Promise.race([exited, client.start().then(open)]);
  } finally {
    // Plain mode takes the chat over when no exit was asked for.
    const isHandover = exitCode === undefined && !chat.dispatcher.status;
    const { remarks, command } = await leaveChat(
      chat.dispatcher,
      isHandover ? { ...options, attached: undefined } : options,
      exitCode,
      theme.say,
    );

    unsubscribe?.();

    if (remarks.length > 0) {
      transcript.add([
        ...remarks.map((remark) => theme.muted(cleanLine(remark))),
        ...(command ? [cleanLine(command)] : []),
      ]);
    }

    closeScreen();
    stopWatching();
    process.off('uncaughtExceptionMonitor', closeScreen);
  }
}

/** Runs the interactive chat on the process's terminal, and resolves to the exit code. */
export async function runChat(client: Client, options: ChatOptions): Promise<number> {
  const { TERM, BANANA_PLAIN = '' } = options.env;
  const isPlain = TERM === 'dumb' || /^(1|true|yes|on)$/i.test(BANANA_PLAIN);
  const outcome = isPlain ? undefined : await runScreen(client, options);

  if (typeof outcome === 'number') {
    return outcome;
  }

  return (await import('./plain/main.ts')).runPlainChat(client, options, outcome);
}
