/** What a test's own shell lines must spell differently on macOS. */
import { spawnSync } from 'node:child_process';

export const IS_MACOS = process.platform === 'darwin';

/** BSD sed wants the suffix of a backup, and GNU sed takes that for its script. */
export const SED_IN_PLACE = IS_MACOS ? "sed -i ''" : 'sed -i';

/** Whether `bash` is the 3.2 of macOS. */
export function hasOldBash() {
  return spawnSync('bash', ['-c', '((BASH_VERSINFO[0] < 4))']).status === 0;
}
