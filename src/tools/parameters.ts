/** Optional parameters that take what models often send in their place: null, or a value in quotes. */
import * as z from 'zod/mini';

export function optionalText(): z.ZodMiniOptional<z.ZodMiniType<string | undefined>> {
  return z.optional(
    z.pipe(
      z.transform((value) => (value === null || value === '' ? undefined : value)),
      z.optional(z.string()),
    ),
  );
}

export const encodingParameter = optionalText().check(z.describe('If not UTF-8, such as euc-kr'));

export function optionalFlag(): z.ZodMiniOptional<z.ZodMiniType<boolean | undefined>> {
  return z.optional(
    z.pipe(
      z.transform((value) =>
        value === 'true' || value === 'false' ? value === 'true' : (value ?? undefined),
      ),
      z.optional(z.boolean()),
    ),
  );
}

export function optionalCount(): z.ZodMiniOptional<z.ZodMiniType<number | undefined>> {
  // `z.int()` would spell out the range of safe integers in every request.
  const count = z.number().check(
    z.refine((value) => Number.isInteger(value) && value >= 0, 'Expected a whole number, 0 or more'),
    z.meta({ type: 'integer' }),
  );

  return z.optional(
    z.pipe(
      z.transform((value) =>
        typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : (value ?? undefined),
      ),
      z.optional(count),
    ),
  );
}
