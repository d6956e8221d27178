/** What a test's own shell lines must spell differently on macOS. */
import { spawnSync } from 'node:child_process';

export const IS_MACOS = process.platform === 'darwin';

/** BSD sed wants the suffix of a backup, and GNU sed takes that for its script. */
export const SED_IN_PLACE = IS_MACOS ? "sed -i ''" : 'sed -i';

/** Whether `bash` is older than 5, as that of macOS is. */
export function hasOldBash() {
  return spawnSync('bash', ['-c', '((BASH_VERSINFO[0] < 5))']).status === 0;
}
