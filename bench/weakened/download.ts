/** Fetches a release with its registry's own client, and unpacks it. None of its code is run. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Registry } from './releases.ts';

const CACHE = process.env.BANANA_BENCH_CACHE ?? join(homedir(), '.cache', 'banana-bench', 'releases');

type Run = (...command: [string, ...string[]]) => string;

/** Each returns the path of an archive, which it may put in the folder where `run` works. */
const FETCH: Record<Registry, (name: string, version: string, run: Run) => string | undefined> = {
  npm: (name, version, run) => run('npm', 'pack', '--silent', '--ignore-scripts', `${name}@${version}`),
  pypi: (name, version, run) => {
    run('python3', '-m', 'pip', 'download', '-q', '--no-deps', '--only-binary=:all:', `${name}==${version}`);

    return run('ls');
  },
  go: (name, version, run) => JSON.parse(run('go', 'mod', 'download', '-json', `${name}@${version}`)).Zip,
  crates: (name, version, run) => {
    const cache = join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'registry', 'cache');

    run('cargo', 'info', `${name}@${version}`);

    return readdirSync(cache)
      .map((index) => join(cache, index, `${name}-${version}.crate`))
      .find((path) => existsSync(path));
  },
  maven: (name, version, run) => {
    run(
      'mvn',
      '-q',
      'dependency:copy',
      `-Dartifact=${name}:${version}:jar:test-sources`,
      '-DoutputDirectory=.',
    );

    return run('ls');
  },
};

/** Returns the folder that holds the release's files, as its repository has them. */
export function download(registry: Registry, name: string, version: string): string {
  const folder = join(CACHE, registry, `${name.replace(/\W/g, '-')}-${version}`);
  const partial = `${folder}.partial`;
  const run: Run = (program, ...args) =>
    execFileSync(program, args, { cwd: partial, encoding: 'utf8', stdio: 'pipe' }).trim();

  if (existsSync(folder)) {
    return folder;
  }

  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial, { recursive: true });

  const archive = FETCH[registry](name, version, run) ?? '';
  const target = registry === 'maven' ? 'files/src/test/java' : 'files';

  mkdirSync(join(partial, target), { recursive: true });

  if (/\.(tgz|crate)$/.test(archive)) {
    run('tar', '-xzf', archive, '--strip-components=1', '-C', target);
  } else {
    run('unzip', '-qo', archive, '-d', target);
  }

  renameSync(join(partial, 'files', registry === 'go' ? `${name}@${version}` : ''), folder);
  rmSync(partial, { recursive: true });

  return folder;
}
