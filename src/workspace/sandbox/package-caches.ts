import { mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { findProgram, searchFolders } from '../../platform/paths.ts';
import type { Environment } from '../../protocol/host.ts';

const CACHE_VARIABLES = ['npm_config_cache', 'PIP_CACHE_DIR', 'UV_CACHE_DIR', 'GOCACHE', 'GOMODCACHE'];

export function userCacheOf(home: string, env: Environment): string {
  return env.XDG_CACHE_HOME || join(home, process.platform === 'darwin' ? 'Library/Caches' : '.cache');
}

/** A failure is no loss, since no command could have made the directory either. */
export function makeCache(path: string): void {
  tryOr(() => mkdirSync(path, { recursive: true }), undefined);
}

/** By program. Never a tool's whole directory, which also holds its settings and programs on the PATH. */
function cachesByProgram(home: string, env: Environment): Record<string, string[]> {
  const below = (base: string, ...names: string[]): string[] => names.map((name) => join(base, name));
  const cache = userCacheOf(home, env);
  const data = env.XDG_DATA_HOME || join(home, process.platform === 'darwin' ? 'Library' : '.local/share');
  const gradle = env.GRADLE_USER_HOME || join(home, '.gradle');

  return {
    npm: [join(home, '.npm'), ...below(cache, 'node-gyp', 'node/corepack')],
    pnpm: [join(cache, 'pnpm'), join(data, 'pnpm/store')],
    yarn: [join(cache, 'yarn'), join(home, '.yarn/berry')],
    bun: [join(home, '.bun/install/cache')],
    deno: [join(cache, 'deno')],
    python3: [join(cache, 'pip')],
    uv: [join(cache, 'uv')],
    poetry: [join(cache, 'pypoetry')],
    cargo: below(env.CARGO_HOME || join(home, '.cargo'), 'registry', 'git'),
    go: [
      join(cache, 'go-build'),
      ...below(env.GOPATH?.split(':')[0] || join(home, 'go'), 'pkg/mod', 'pkg/sumdb'),
    ],
    mvn: [join(home, '.m2/repository')],
    gradle: below(gradle, 'caches', 'wrapper', 'daemon', 'native', 'notifications', '.tmp'),
    bundle: [join(home, '.bundle/cache'), join(cache, 'gem')],
    composer: [join(cache, 'composer')],
    dotnet: [join(home, '.nuget/packages')],
    dart: [join(home, '.pub-cache/hosted')],
    ccache: [join(cache, 'ccache')],
  };
}

/** Makes the caches of installed programs, which could not make their own from inside the sandbox. */
export function preparePackageCaches(home: string, env: Environment): string[] {
  const caches = Object.entries(cachesByProgram(home, env));
  const moved = CACHE_VARIABLES.flatMap((name) => env[name] ?? []);
  const wanted = caches.filter(([program]) => findProgram(program, searchFolders(env)));

  for (const path of [...wanted.flatMap(([, paths]) => paths), ...moved].filter((each) => isAbsolute(each))) {
    makeCache(path);
  }

  return [...caches.flatMap(([, paths]) => paths), ...moved].filter((path) => isAbsolute(path));
}
