import type { WallOptions, Walls } from './layout.ts';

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
