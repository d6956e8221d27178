/** Stands in for `platform/import-from.ts`. */
import { createRequire } from 'node:module';
import { systemCodeOf } from '../../protocol/errors.ts';

declare const Bun: { resolveSync(name: string, directory: string): string };

/** Bun's `import()` runs a module outside the async context by which a plugin is known. `require` starts it inside. */
export async function importFrom(directory: string, name: string): Promise<Record<string, unknown>> {
  const path = Bun.resolveSync(name, directory);

  try {
    createRequire(path)(path);
  } catch (error) {
    if (systemCodeOf(error) !== 'ERR_REQUIRE_ASYNC_MODULE') {
      throw error;
    }
  }

  return import(path);
}
