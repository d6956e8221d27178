/** Optional parameters that take what models often send in their place: null, or a value in quotes. */
import * as z from 'zod/mini';

type Optional<Value> = z.ZodMiniOptional<z.ZodMiniType<Value | undefined>>;

/** Null counts as absent, and `mend` turns other stand-ins into the value that they mean. */
function lenient<Value>(schema: z.ZodMiniType<Value>, mend: (value: unknown) => unknown): Optional<Value> {
  const mended = z.transform((value) => mend(value ?? undefined));

  return z.optional(z.pipe(mended, z.optional(schema)));
}

export function optionalText(): Optional<string> {
  return lenient(z.string(), (value) => (value === '' ? undefined : value));
}

export const encodingParameter = optionalText().check(z.describe('If not UTF-8, such as euc-kr'));

export function optionalFlag(): Optional<boolean> {
  return lenient(z.boolean(), (value) => (value === 'true' || value === 'false' ? value === 'true' : value));
}

export function optionalCount(): Optional<number> {
  // `z.int()` would spell out the range of safe integers in every request.
  const count = z.number().check(
    z.refine((value) => Number.isInteger(value) && value >= 0, 'Expected a whole number, 0 or more'),
    z.meta({ type: 'integer' }),
  );

  return lenient(count, (value) =>
    typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value,
  );
}
