import * as z from 'zod/mini';
import { optionalCount } from '../parameters.ts';

export const edit = z.object({
  oldText: z.string(),
  newText: z.string(),
  occurrence: optionalCount().check(z.describe('Which match, from 1; 0 for all. Omit when unique')),
});

export type Edit = z.infer<typeof edit>;
