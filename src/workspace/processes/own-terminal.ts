/** Keeps the programs that we start from asking on the user's terminal, where what is typed goes to the chat. */
import type { Environment } from '../../protocol/host.ts';

/** Nothing is there, so pinentry fails at once. On /dev/null it would wait for a key for ever. */
const NO_TERMINAL = '/dev/no-terminal';
const TERMINAL_DEVICE = /^\/dev\/(pts\/\d+|tty\w*|console)$/;

/**
 * A program in a session of its own has no `/dev/tty`, so it can find the terminal only by its name. `GPG_TTY`
 * is set rather than removed: given none, a running gpg-agent asks on the terminal that it was started from.
 */
export function withoutTerminal(env: Environment): Environment {
  const kept = Object.entries(env).filter(([, value]) => !TERMINAL_DEVICE.test(value ?? ''));

  return { ...Object.fromEntries(kept), GPG_TTY: NO_TERMINAL };
}
