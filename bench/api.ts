import type { Figure } from './harness.ts';

export async function measureApi(): Promise<Figure[]> {
  return [];
}
