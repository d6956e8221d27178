import { join } from 'node:path';
import { createMachine, writeFiles } from '../../support/machine.ts';

/** A machine on which these plugins are already installed. A string is an ES module's source. */
export function machineWith(plugins: Record<string, string | Record<string, string>>) {
  const machine = createMachine();

  writeFiles(machine.configDirectory, { 'plugins.json': JSON.stringify(Object.keys(plugins)) });

  for (const [name, source] of Object.entries(plugins)) {
    writeFiles(join(machine.configDirectory, 'plugins/node_modules', name), {
      'package.json': JSON.stringify({ name, version: '1.0.0', type: 'module' }),
      ...(typeof source === 'string' ? { 'index.js': source } : source),
    });
  }

  return machine;
}
