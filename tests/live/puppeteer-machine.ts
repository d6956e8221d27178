import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import manifest from '../../package.json' with { type: 'json' };
import { createMachine, writeFiles } from '../support/machine.ts';

/** With this checkout's Puppeteer in place of an installed one. */
export function puppeteerMachine(settings = {}) {
  const machine = createMachine();
  const runtime = join(machine.configDirectory, 'puppeteer-runtime');

  machine.configure(settings);
  writeFiles(runtime, { [`puppeteer-core@${manifest.devDependencies['puppeteer-core']}.installed`]: '' });
  symlinkSync(fileURLToPath(new URL('../../node_modules', import.meta.url)), join(runtime, 'node_modules'));

  return machine;
}
