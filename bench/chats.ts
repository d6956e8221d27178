import type { Figure } from './harness.ts';

export async function measureChats(): Promise<Figure[]> {
  return [];
}
