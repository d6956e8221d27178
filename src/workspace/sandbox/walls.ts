import type { Socket } from 'node:net';
import type { Environment } from '../../protocol/host.ts';
import type { Layout } from './layout.ts';
import type { PortForwards } from './port-forwards.ts';
import type { Endpoint } from './private-network.ts';

/** How to start one confined command. */
export interface Entrance {
  /** The shell outside, and the code for it that runs `launcher`. */
  shell: string;
  script: string;
  /** Starts a shell inside, with the arguments that follow. */
  launcher: string[];
}

export interface ProxiedEntrance extends Entrance {
  /** Where the command finds the proxy. */
  proxy: Endpoint;
}

/** What one operating system confines commands with. */
export interface Walls {
  /** Absent where confined commands share the machine's loopback. */
  forwards?: PortForwards;
  isStanding(): boolean;
  /** `standIns` has, by the path of a secret file, a harmless one to show in its place if that can be done. */
  entrance(layout: Layout, cwd: string, standIns: ReadonlyMap<string, string>): ProxiedEntrance;
  close(): Promise<void>;
}

export interface WallOptions {
  root: string;
  env: Environment;
  /** Ports of the machine's loopback that confined commands may reach. */
  admittedPorts: number[];
  onProxyConnection(socket: Socket): void;
}

export async function raiseWalls(options: WallOptions): Promise<Walls> {
  switch (process.platform) {
    case 'linux':
      return (await import('./bubblewrap.ts')).raiseBubblewrap(options);
    case 'darwin':
      return (await import('./seatbelt.ts')).raiseSeatbelt(options);
    default:
      throw new Error('The sandbox needs Linux or macOS.');
  }
}
