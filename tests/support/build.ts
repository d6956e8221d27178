import { execFileSync } from 'node:child_process';

/** Tests drive the built program, so a bare `vitest` run must not find a stale one. */
export function setup() {
  execFileSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { stdio: 'inherit' });
}
