import type { Figure } from './harness.ts';

export async function measureRelay(): Promise<Figure[]> {
  return [];
}
