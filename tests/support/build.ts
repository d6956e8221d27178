import { execFileSync } from 'node:child_process';
import { currentInputs, isBuilt } from '../../scripts/build-record.ts';

/** Tests drive the built program, so a bare `vitest` run must not find a stale one. A binary comes ready built. */
export function setup() {
  if (!process.env.BANANA_TEST_BINARY && !isBuilt(currentInputs())) {
    execFileSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { stdio: 'inherit' });
  }
}
