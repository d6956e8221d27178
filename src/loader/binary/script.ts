import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Takes Node's `--eval <code> [arguments]` and `<file> [arguments]`. Code must import by absolute URL. */
export async function runScript([first = '', ...rest]: string[]): Promise<void> {
  if (first === '-e' || first === '--eval') {
    const [code = '', ...args] = rest;

    process.argv = [process.execPath, ...args];
    new Function('require', code)(createRequire(resolve('[eval]')));
  } else {
    process.argv = [process.execPath, resolve(first), ...rest];
    await import(pathToFileURL(resolve(first)).href);
  }
}
