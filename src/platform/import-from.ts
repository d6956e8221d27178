import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { replaceFile } from './files.ts';

/**
 * Imports a package of the npm project in `directory`, exactly as a module of that project would. Node resolves
 * an `import()` from the file that holds it, so a file of one line is kept there.
 */
export function importFrom(directory: string, name: string): Promise<Record<string, unknown>> {
  const path = join(directory, '.import.cjs');

  if (!existsSync(path)) {
    replaceFile(path, Buffer.from('module.exports = (name) => import(name);\n'));
  }

  return createRequire(path)(path)(name);
}
