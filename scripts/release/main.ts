/** `npm run release [-- [--no-archive] <target>...]`: the standalone binaries, their archives and checksums. */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import manifest from '../../package.json' with { type: 'json' };
import { root } from '../bundle.ts';
import { buildBinary } from './binary.ts';
import { TARGETS, targetNamed } from './packages.ts';

const release = join(root, 'release');

/** Packs a folder of `release/`, and returns its line of `SHA256SUMS`. */
function archive(folder: string, name: string): string {
  // Without the variable, the tar of macOS adds a hidden file for each file's attributes.
  execFileSync('tar', ['-czf', name, folder], {
    cwd: release,
    env: { ...process.env, COPYFILE_DISABLE: '1' },
  });

  return `${createHash('sha256')
    .update(readFileSync(join(release, name)))
    .digest('hex')}  ${name}\n`;
}

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { 'no-archive': { type: 'boolean' } },
  });
  const sums: string[] = [];

  for (const target of positionals.length > 0 ? positionals.map(targetNamed) : TARGETS) {
    const folder = `banana-${target}`;

    console.log(relative(root, await buildBinary(target, join(release, folder))));

    if (!values['no-archive']) {
      sums.push(archive(folder, `banana-${manifest.version}-${target}.tar.gz`));
      writeFileSync(join(release, 'SHA256SUMS'), sums.join(''));
    }
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
