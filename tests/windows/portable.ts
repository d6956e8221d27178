/** Which test files run on Windows. Any other may need bash, `/proc`, modes or signals, and is skipped there by name. */
import { posix, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const TESTS = fileURLToPath(new URL('..', import.meta.url));

/** Folders, and files without `.test.ts`. Add one once `npm run test:windows` passes with it. */
const PORTABLE = ['windows'];

export function needsPosix(path: string): boolean {
  const name = relative(TESTS, path).replaceAll('\\', '/');

  return (
    name.endsWith('.test.ts') &&
    ![posix.dirname(name), name.slice(0, -'.test.ts'.length)].some((each) => PORTABLE.includes(each))
  );
}
