/**
 * While the chat reads the keyboard, no other program of the user's can open its terminal to read it. One that
 * already runs, such as gpg-agent serving SSH, knows the terminal by name and would ask for a passphrase there.
 */
import { constants, fchmodSync, fstatSync } from 'node:fs';

const INPUT = 0;
const PERMISSION_BITS = 0o777;

/** Changes the terminal's mode as `mesg` does. What is open already, and `/dev/tty`, go on working. */
export function guardKeyboard(isGuarded: boolean): void {
  try {
    const status = fstatSync(INPUT);
    const mode = status.mode & PERMISSION_BITS;

    // A device that all may read, such as /dev/tty itself, is not this user's terminal.
    if (status.isCharacterDevice() && (mode & constants.S_IROTH) === 0) {
      fchmodSync(INPUT, isGuarded ? mode & ~constants.S_IRUSR : mode | constants.S_IRUSR);
    }
  } catch {
    // The terminal is gone, or is another user's, as after `su`. Then this user cannot open it anyway.
  }
}
