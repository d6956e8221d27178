import * as z from 'zod/mini';
import { optionalText } from '../../tools/parameters.ts';

const SIZE_STEP = 8;

/** Takes what models often send in a value's place: null, or a number in quotes. */
function option<Value>(schema: z.ZodMiniType<Value>): z.ZodMiniOptional<z.ZodMiniType<Value | undefined>> {
  const loosen = (value: unknown): unknown =>
    typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : (value ?? undefined);

  return z.optional(z.pipe(z.transform(loosen), z.optional(schema)));
}

function isSize(size: string | undefined): boolean {
  return (
    size === undefined ||
    (/^[1-9]\d*x[1-9]\d*$/.test(size) && size.split('x').every((side) => Number(side) % SIZE_STEP === 0))
  );
}

export const schema = z.object({
  prompt: z.string().check(z.trim(), z.minLength(1)),
  outputPath: z.string().check(z.minLength(1)),
  negative_prompt: optionalText(),
  model: optionalText(),
  size: optionalText().check(
    z.refine(isSize, 'Expected WxH in multiples of 8, such as 1024x768'),
    z.describe('WxH, multiples of 8'),
  ),
  n: option(z.int().check(z.gte(1), z.lte(4))),
  steps: option(z.int().check(z.gte(1), z.lte(100))),
  guidance_scale: option(z.number().check(z.gte(0), z.lte(30))),
  seed: option(z.int()),
  response_format: option(z.enum(['url', 'b64_json'])),
  progress_format: option(z.enum(['url', 'b64_json', 'none'])),
  progress_interval: option(z.int().check(z.gte(1), z.lte(100))),
});

export type ImageArguments = z.infer<typeof schema>;
