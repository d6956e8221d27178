/** Installs the package outside the checkout, as a user would, and has it repair a sample repository. */
import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import {
  CHECKOUT,
  expectExampleToRepair,
  expectOneCopyForImportAndRequire,
  expectTypesToCheck,
} from '../library/consumer.ts';
import { resultsSent, serverFlags } from '../support/calls.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { REPAIR_SCRIPT, writeSampleProject } from '../support/sample-project.ts';

const execute = promisify(execFile);

/** A temporary home, but npm's own settings and cache, so that it reaches the same registry as the developer. */
async function run(cwd: string, command: string, ...args: string[]) {
  const network = Object.entries(process.env).filter(([name]) =>
    /^(PATH|NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i.test(name),
  );
  const env = {
    ...Object.fromEntries(network),
    HOME: temporaryDirectory(),
    npm_config_userconfig: join(homedir(), '.npmrc'),
    npm_config_cache: join(homedir(), '.npm'),
  };

  return execute(command, args, { cwd, env });
}

/** A repository that holds the checkout as it is now, with nothing installed or built. */
async function freshClone() {
  const clone = temporaryDirectory();
  const listed = await run(CHECKOUT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');

  for (const name of listed.stdout.split('\0').filter((path) => path && existsSync(join(CHECKOUT, path)))) {
    cpSync(join(CHECKOUT, name), join(clone, name));
  }

  await run(clone, 'git', 'init');
  await run(clone, 'git', 'add', '.');
  await run(
    clone,
    'git',
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.invalid',
    'commit',
    '-m',
    'Copy',
  );

  return clone;
}

/** Resolves to what npm warned of. */
async function expectInstallToRepair(...source: string[]) {
  const prefix = temporaryDirectory();
  const machine = createMachine();
  const server = await modelServer(REPAIR_SCRIPT);
  const options = { cwd: machine.project, env: machine.env };
  const { stderr } = await run(prefix, 'npm', 'install', '--global', '--prefix', prefix, ...source);

  writeSampleProject(machine.project);
  await expect(execute('npm', ['test'], options)).rejects.toThrow();
  await execute(
    join(prefix, 'bin/banana'),
    ['run', '--prompt', 'Fix the failing test.', ...serverFlags(server)],
    options,
  );
  await execute('npm', ['test'], options);

  // These two results need the native packages: ripgrep and the PTY.
  expect(resultsSent(server)[1]).toContain('median.js:1');
  expect(resultsSent(server)[4]).toContain('a - b');
  expect((await execute(join(prefix, 'bin/banya'), ['version'], options)).stdout).toMatch(/^banya \d/);

  return stderr;
}

async function expectToServeAsLibrary(tarball: string) {
  const project = temporaryDirectory();

  writeFiles(project, { 'package.json': '{}' });
  await run(project, 'npm', 'install', '--prefer-offline', '--no-audit', tarball);
  await expectOneCopyForImportAndRequire(project);
  await expectTypesToCheck(project);
  await expectExampleToRepair(project);
}

test('a fresh clone starts with npm start, and its tarball repairs a failing test as a program and as a library', async () => {
  const clone = await freshClone();
  const destination = temporaryDirectory();

  expect((await run(clone, 'npm', 'start', '--silent', '--', '--version')).stdout).toMatch(/^banana \d/);

  await run(clone, 'npm', 'pack', '--pack-destination', destination);

  const tarball = join(destination, readdirSync(destination)[0] ?? '');

  expect(await expectInstallToRepair('--ignore-scripts', tarball)).not.toMatch(/install-scripts|EBADENGINE/);
  await expectToServeAsLibrary(tarball);
});

test('a global install from a git URL outlasts the clone that npm made, and repairs a failing test', async () => {
  await expectInstallToRepair(`git+${pathToFileURL(await freshClone())}`);
});
