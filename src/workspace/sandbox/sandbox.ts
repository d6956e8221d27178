import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Environment } from '../../protocol/host.ts';
import type { Confinement } from '../confinement.ts';
import { displayPath } from '../paths.ts';
import { prepareScratch } from '../scratch.ts';
import type { WorkspaceOptions } from '../workspace.ts';
import { blocksIn } from './blocks.ts';
import { bubblewrapCommand, LAUNCH_SCRIPT } from './bubblewrap.ts';
import { loopbackPortsOf, proxyEnvironment } from './hosts.ts';
import { isPresent, LayoutPlanner } from './layout.ts';
import { PortForwards } from './port-forwards.ts';
import { PrivateNetwork } from './private-network.ts';
import { findPrograms, type Programs, searchFolders } from './programs.ts';
import { AllowListProxy } from './proxy.ts';
import { writeStandIns } from './stand-ins.ts';

const PROXY_REFUSAL = /\b403\b|Blocked by the sandbox/;

/** The sandbox as it stands for one command. */
export interface Cell {
  /** The shell outside, and the code for it that runs `launcher`. */
  shell: string;
  script: string;
  /** Starts a shell inside, with the arguments that follow. */
  launcher: string[];
  env: Environment;
  /** What the sandbox has stood in the way of, in words for the model. `output` is what is new. */
  review(output: string, hasSucceeded: boolean): Promise<string[]>;
}

/** Confines the commands of one workspace, and owns their network. */
export class Sandbox {
  private readonly proxy: AllowListProxy;
  private readonly forwards: PortForwards;
  private readonly admittedPorts: number[];
  private proxyPort = 0;
  private cells = 0;

  private constructor(
    private readonly options: WorkspaceOptions,
    private readonly programs: Programs,
    private readonly planner: LayoutPlanner,
    private readonly network: PrivateNetwork,
  ) {
    this.proxy = new AllowListProxy(options.sandbox.allowedHosts, options.env);
    this.forwards = new PortForwards(network);
    this.admittedPorts = loopbackPortsOf(options.sandbox.allowedHosts);
  }

  static async open(options: WorkspaceOptions): Promise<Sandbox> {
    const programs = findPrograms(options.env, options.root);
    const planner = new LayoutPlanner(options);

    prepareScratch(options.scratchDirectory);

    const sandbox = new Sandbox(options, programs, planner, await PrivateNetwork.open(programs));

    await sandbox.connect();

    return sandbox;
  }

  get isOpen(): boolean {
    return this.network.isOpen;
  }

  enclose(confinement: Exclude<Confinement, 'none'>, cwd: string): Cell {
    const { root, home, env, scratchDirectory } = this.options;

    mkdirSync(scratchDirectory, { recursive: true, mode: 0o700 });

    const layout = this.planner.plan(confinement);
    const door = this.nextDoor();
    const isOpenPort = (port: number): boolean =>
      this.admittedPorts.includes(port) || this.forwards.has(port);
    const toldPorts = new Set(this.forwards.taken);
    let { reserved } = layout;

    const review = async (output: string, hasSucceeded: boolean): Promise<string[]> => {
      const made = reserved.filter(isPresent).map((path) => this.moveAway(path));

      // After the call that started the command, it may be the user who makes `.banana`.
      reserved = reserved.filter((path) => basename(path) !== '.banana');
      await this.forwards.refresh();

      const refused = this.proxy.takeRefusals(door);
      const hosts = !hasSucceeded || PROXY_REFUSAL.test(output) ? refused : [];
      const ports = [...this.forwards.taken].filter((port) => !toldPorts.has(port) && toldPorts.add(port));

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

    return {
      shell: this.programs.bash,
      script: LAUNCH_SCRIPT,
      launcher: bubblewrapCommand({
        programs: this.programs,
        networkPid: this.network.pid,
        layout,
        cwd,
        searchFolders: searchFolders(env),
        standIns: writeStandIns(home, scratchDirectory),
      }),
      env: proxyEnvironment(env, { host: door, port: this.proxyPort }),
      review,
    };
  }

  /** For an unconfined command, which may want the port of a confined server that has just stopped. */
  async releasePorts(): Promise<void> {
    if (!this.forwards.isEmpty) {
      await this.forwards.refresh();
    }
  }

  async close(): Promise<void> {
    this.proxy.close();
    this.network.close();
    await this.forwards.close();
  }

  private async connect(): Promise<void> {
    for (const port of this.admittedPorts) {
      await this.forwards.admit(port);
    }

    const port = await this.forwards.openExit({ host: '0.0.0.0', port: 0 }, (socket) =>
      this.proxy.accept(socket),
    );

    if (port === undefined) {
      await this.close();
      throw new Error('its proxy did not start');
    }

    this.proxyPort = port;
  }

  /** Each command reaches the proxy at a loopback address of its own, which tells whose request was refused. */
  private nextDoor(): string {
    this.cells += 1;

    return `127.1.${(this.cells >> 8) % 256}.${this.cells % 256}`;
  }

  private moveAway(path: string): string {
    const kept = join(mkdtempSync(join(this.options.scratchDirectory, 'refused-')), basename(path));
    const refusal = `${displayPath(this.options, path)} may not be created`;

    try {
      cpSync(path, kept, { recursive: true, verbatimSymlinks: true });

      return `${refusal}, and was moved to ${kept}`;
    } catch {
      return `${refusal}, and was removed`;
    } finally {
      rmSync(path, { recursive: true, force: true });
    }
  }
}
