/** What is known of a model. The catalogue and a user's overrides have the same shape. */
import * as z from 'zod/mini';

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

const rate = z.number().check(z.nonnegative());
const tokens = z.int().check(z.positive());

/** In dollars per million tokens. A cache rate that is absent is the input rate. */
const rates = { input: rate, output: rate, cacheRead: z.optional(rate), cacheWrite: z.optional(rate) };

const priceSchema = z.object({
  ...rates,
  /** The rates of a whole request that has more input tokens than `above`. */
  tiers: z.optional(z.array(z.object({ above: tokens, ...rates }))),
});

export const modelInfoSchema = z.object({
  contextWindow: z.optional(tokens),
  maxOutput: z.optional(tokens),
  images: z.optional(z.boolean()),
  reasoning: z.optional(z.boolean()),
  /** The levels that it takes, lowest first. */
  efforts: z.optional(z.array(z.enum(EFFORTS))),
  price: z.optional(priceSchema),
});

export type Price = z.infer<typeof priceSchema>;
export type Rates = Omit<Price, 'tiers'>;

/** An absent field is unknown. */
export type ModelInfo = z.infer<typeof modelInfoSchema>;
