/** `npm run test:binary [-- <vitest's arguments>]`: builds this machine's binary, and runs the end-to-end tests on it. */
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from '../bundle.ts';
import { buildBinary } from './binary.ts';
import { hostTarget } from './packages.ts';

/** The ways in which a test starts the built program. */
const STARTS_PROGRAM =
  /\b(startTerminal|commandOf)\(|(machine\w*|\))\s*\.(run|start)\(|\b(run|start)\(\s*\[/i;
const RELATIVE_IMPORT = /(?<=from ')\.[^']+\.ts(?=')/g;

function isEndToEnd(path: string): boolean {
  if (!path.startsWith('tests/') || /^tests\/support\/(machine\.ts|model-server)/.test(path)) {
    return false;
  }

  const source = readFileSync(join(root, path), 'utf8');
  const imports = source.match(RELATIVE_IMPORT) ?? [];

  return STARTS_PROGRAM.test(source) || imports.some((name) => isEndToEnd(join(dirname(path), name)));
}

const args = process.argv.slice(2);
const target = hostTarget();
const binary = await buildBinary(target, join(root, 'release', `banana-${target}`));
const files = readdirSync(join(root, 'tests'), { recursive: true, encoding: 'utf8' })
  .map((name) => join('tests', name))
  .filter((path) => path.endsWith('.test.ts') && isEndToEnd(path));
const namesFiles = args.some((word) => word.startsWith('tests/'));

// Some of these files test the library as well.
execFileSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { cwd: root, stdio: 'inherit' });

const { status } = spawnSync(
  'npx',
  ['vitest', 'run', '--project', 'offline', ...(namesFiles ? [] : files), ...args],
  {
    cwd: root,
    env: { ...process.env, BANANA_TEST_BINARY: binary },
    stdio: 'inherit',
  },
);

process.exitCode = status ?? 1;
