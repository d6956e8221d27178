/** `npm run test:windows`: builds a copy of the project with Windows Node under Wine, and runs `npm test`'s tests there. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '../../src/protocol/errors.ts';
import { root } from '../bundle.ts';
import { relayGit } from './git-relay.ts';
import { npmForWindows, Wine } from './wine.ts';

const folder = resolve(process.env.BANANA_WINDOWS_CACHE || join(homedir(), '.cache', 'banana-windows'));
const copy = join(folder, 'project');

function copyProject(): void {
  const listing = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: root,
  });
  const names = listing.toString().split('\0');

  mkdirSync(copy, { recursive: true });

  for (const name of readdirSync(copy).filter((each) => !['node_modules', 'dist'].includes(each))) {
    rmSync(join(copy, name), { recursive: true });
  }

  for (const name of names.filter(
    (each) => each && each !== 'node_modules' && existsSync(join(root, each)),
  )) {
    cpSync(join(root, name), join(copy, name));
  }
}

function installDependencies(): void {
  const marker = join(copy, 'node_modules', '.installed-from');
  const lock = readFileSync(join(root, 'package-lock.json'), 'utf8');

  if (!existsSync(marker) || readFileSync(marker, 'utf8') !== lock) {
    npmForWindows(copy, 'ci', '--include=dev');
    writeFileSync(marker, lock);
  }
}

const wine = new Wine(folder);
let stopRelay: (() => void) | undefined;

try {
  await wine.install();
  copyProject();
  installDependencies();
  stopRelay = await relayGit(wine.git);
  await wine.run(
    copy,
    'node',
    'node_modules/vitest/vitest.mjs',
    'run',
    '--project=offline',
    '--maxWorkers=1',
    ...process.argv.slice(2),
  );
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
} finally {
  stopRelay?.();
  wine.stop();
}
