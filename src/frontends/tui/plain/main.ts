import type { Preferences } from '../../../protocol/chat.ts';
import type { Client } from '../../../protocol/client/client.ts';
import { spendingInWords } from '../../../protocol/spending.ts';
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
  const exited = new Promise<number>((resolve) => {
    exit = resolve;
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
  const unsubscribe = client.subscribe(chat.dispatcher.hear);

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

    await chat.open(options.resume);

    return exited;
  }

  const releaseKeyboard = holdKeyboard();

  try {
    return await Promise.race([exited, open()]);
  } finally {
    releaseKeyboard();
    chat.close();
    await chat.dispatcher.stop();
    unsubscribe();

    const { status, hasMessages } = chat.dispatcher.state;

    if (status && hasMessages) {
      chat.print(spendingInWords(status.spending, theme.say));
      chat.print(`${theme.say('To continue this chat:')}\n${options.commandName} --resume ${status.id}`);
    }

    stopWatching();
  }
}
