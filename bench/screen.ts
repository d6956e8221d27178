import type { Figure } from './harness.ts';

export async function measureScreen(): Promise<Figure[]> {
  return [];
}
