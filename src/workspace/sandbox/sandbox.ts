import { randomBytes } from 'node:crypto';
import { lstatSync, mkdirSync, renameSync, unlinkSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { displayPath, isPresent } from '../../platform/paths.ts';
import { prepareScratch } from '../../platform/scratch.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Confinement } from '../bounds/confinement.ts';
import { mountedAt } from '../bounds/isolation.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import { openBackend } from './backend.ts';
import { blocksIn } from './blocks.ts';
import { loopbackPortsOf, proxyEnvironment } from './hosts.ts';
import { isOwnRealPath, LayoutPlanner, type Wrapper } from './layout.ts';
import { AllowListProxy } from './proxy.ts';
import { writeStandIns } from './stand-ins.ts';

const PROXY_REFUSAL = /\b403\b|Blocked by the sandbox/;

/** The sandbox as it stands for one command. */
export interface CommandSandbox extends Wrapper {
  env: Environment;
  /** What the sandbox has stood in the way of, in words for the model. `output` is what is new. */
  review(output: string, hasSucceeded: boolean): Promise<string[]>;
}

/** Confines the commands of one workspace. */
export interface Sandbox {
  isOpen(): boolean;
  confine(confinement: Exclude<Confinement, 'none' | 'copy'>, cwd: string): CommandSandbox;
  /** For an unconfined command, which may want the port of a confined server that has just stopped. */
  releasePorts(): Promise<void> | undefined;
  /** Whether this port of the machine's loopback leads to a confined server. */
  serves(port: number): Promise<boolean> | undefined;
  close(): Promise<void>;
}

/** Only ever a rename within one real directory, since a command chose what is there. */
function setAside(options: WorkspaceOptions, path: string): string | undefined {
  if (!isPresent(path) || !isOwnRealPath(dirname(path))) {
    return undefined;
  }

  const aside = `${path}.refused-${randomBytes(3).toString('hex')}`;
  const refusal = `${displayPath(options, path)} may not be created`;

  try {
    renameSync(path, aside);

    return `${refusal}, and was renamed to ${displayPath(options, aside)}`;
  } catch (error) {
    return `${refusal}, but is still there (${messageOf(error)}); tell the user`;
  }
}

/** Where a socket closed just before it was to be covered, bubblewrap has made a file, on which no server can listen. */
function removeMountPoint(path: string): void {
  const status = lstatSync(path);
  const isMountPoint = status.isFile() && status.size === 0 && (status.mode & 0o222) === 0;

  if (isMountPoint && isOwnRealPath(path)) {
    unlinkSync(path);
  }
}

export async function openSandbox(options: WorkspaceOptions): Promise<Sandbox> {
  const { root, home, env, sandbox, scratchDirectory } = options;
  const planner = new LayoutPlanner(options);
  const proxy = new AllowListProxy(sandbox.allowedHosts, env);

  prepareScratch(scratchDirectory);

  const backend = await openBackend({
    root,
    env,
    admittedPorts: loopbackPortsOf(sandbox.allowedHosts),
    onProxyConnection: (socket) => proxy.accept(socket),
  });
  const { forwards } = backend;

  function confine(confinement: Exclude<Confinement, 'none' | 'copy'>, cwd: string): CommandSandbox {
    mkdirSync(scratchDirectory, { recursive: true, mode: 0o700 });

    const layout = planner.plan(confinement);
    const wrapper = backend.wrap(
      layout,
      mountedAt(options.worktree, cwd),
      writeStandIns(home, scratchDirectory),
    );
    const isOpenPort = (port: number): boolean => forwards?.connects(port) ?? true;
    const toldPorts = new Set(forwards?.taken);
    const sockets = [...layout.rules].flatMap(([path, access]) => (access === 'socket' ? [path] : []));
    let { reserved } = layout;

    const review = async (output: string, hasSucceeded: boolean): Promise<string[]> => {
      const made = reserved.flatMap((path) => setAside(options, path) ?? []);

      for (const path of sockets.splice(0)) {
        tryOr(() => removeMountPoint(path), undefined);
      }

      // After the call that started the command, it may be the user who makes any of the others.
      reserved = reserved.filter((path) => basename(path) === 'commondir');
      await forwards?.refresh();

      const refused = proxy.takeRefusals(wrapper.proxy.host);
      const hosts = !hasSucceeded || PROXY_REFUSAL.test(output) ? refused : [];
      const ports = [...(forwards?.taken ?? [])].filter(
        (port) => !toldPorts.has(port) && toldPorts.add(port),
      );

      return [
        ...made,
        ...hosts.map((host) => `${host} is not an allowed host`),
        ...ports.map(
          (port) =>
            `port ${port} is taken outside, so only confined commands reach this server; try another port`,
        ),
        ...blocksIn(output, hasSucceeded, { root, home, cwd, layout, isOpenPort }),
      ];
    };

    return { ...wrapper, env: proxyEnvironment(env, wrapper.proxy), review };
  }

  function close(): Promise<void> {
    proxy.close();

    return backend.close();
  }

  return {
    isOpen: backend.isOpen,
    confine,
    releasePorts: () => forwards?.release(),
    serves: (port) => forwards?.leadsInside(port),
    close,
  };
}
