import type { Vendor } from '../provider.ts';

/** `candidates` come cheapest first, and the cheapest is the router and Guard's model. */
export function autoMode(
  candidates: [string, ...string[]],
  fallback: string,
): Pick<Vendor, 'auto' | 'guardModel'> {
  return { auto: { router: candidates[0], fallback, candidates }, guardModel: candidates[0] };
}
