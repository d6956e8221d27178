import type { Preferences } from '../../../protocol/chat.ts';
import type { Client } from '../../../protocol/client/client.ts';
import { SIGNAL_EXIT_CODES } from '../../exit-codes.ts';
import { leaveChat } from '../controls/leaving.ts';
import { type ChatOptions, watchForExit } from '../controls/lifetime.ts';
import { guardKeyboard } from '../display/keyboard-guard.ts';
import { Theme } from '../display/theme.ts';
import { PlainChat } from './plain-chat.ts';

/** From the full screen, which had started the engine before the settings asked for plain mode. */
export interface Handover {
  preferences: Preferences;
  submitted: string[];
  draft: string;
}

/** Guards the keyboard, except while Ctrl+Z has given the terminal to the shell. Returns the way to stop. */
function holdKeyboard(): () => void {
  function suspend(): void {
    guardKeyboard(false);
    // Returns after `fg`.
    process.kill(process.pid, 'SIGSTOP');
    guardKeyboard(true);
  }

  guardKeyboard(true);
  process.on('SIGTSTP', suspend);

  return (): void => {
    process.off('SIGTSTP', suspend);
    guardKeyboard(false);
  };
}

/** Runs the chat in plain mode, and resolves to the exit code. */
export async function runPlainChat(
  client: Client,
  options: ChatOptions,
  handover?: Handover,
): Promise<number> {
  let exit: (code: number) => void;
  let exitCode: number | undefined;
  const exited = new Promise<number>((resolve) => {
    exit = (code): void => {
      exitCode ??= code;
      resolve(code);
    };
  });

  const theme = new Theme(options.env);
  const chat = new PlainChat(client, theme, () => exit(0));

  // Here the end of input is Ctrl+D, so this comes before the listener that takes it for a hang-up.
  process.stdin.on('end', chat.exit);

  const stopWatching = watchForExit(
    (code) => exit(code),
    () => {
      chat.interrupt();

      return true;
    },
  );
  const unsubscribe = options.attached ? undefined : client.subscribe(chat.dispatcher.hear);

  void options.attached?.closed.then(() => exit(0));

  async function open(): Promise<number> {
    const preferences = handover?.preferences ?? (await client.start());

    if (!preferences) {
      return 0;
    }

    await chat.adopt(preferences);
    chat.print(`Banana ${options.version}. ${theme.say('/help lists the commands')}`);
    chat.giveBack(handover?.draft ? [handover.draft] : []);

    for (const text of handover?.submitted ?? []) {
      chat.dispatcher.submit(text);
    }

    await chat.open(options);

    return exited;
  }

  const releaseKeyboard = holdKeyboard();

  try {
    return await Promise.race([exited, open()]);
  } finally {
    releaseKeyboard();
    chat.close();

    // A terminal that is closed also ends the input, which is not the user's Ctrl+D.
    const code =
      process.stdin.readableEnded && options.move?.isPending() ? SIGNAL_EXIT_CODES.SIGHUP : exitCode;
    const { remarks, command } = await leaveChat(chat.dispatcher, options, code, theme.say);

    unsubscribe?.();
    chat.print([...remarks, command ?? ''].join('\n').trim());
    stopWatching();
  }
}
