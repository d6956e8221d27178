import { type WallOptions, type Walls } from './layout.ts';
import type { Socket } from 'node:net';
import type { Environment } from '../../protocol/host.ts';
import type { Layout } from './layout.ts';
import type { PortForwards } from './port-forwards.ts';
import type { Endpoint } from './private-network.ts';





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
