/** The settings of the models that work beside the chat's own. */
import * as z from 'zod/mini';
import { MODES } from '../protocol/chat.ts';

const text = z.optional(z.string());

function upTo(highest: number): z.ZodMiniOptional<z.ZodMiniNumber<number>> {
  return z.optional(z.number().check(z.nonnegative(), z.maximum(highest)));
}

const budgetSchema = z.object({
  rounds: z.optional(z.int().check(z.nonnegative())),
  minTotal: upTo(100),
  minCorrectness: upTo(25),
  minCompleteness: upTo(25),
  maxIssueSeverity: upTo(1),
});

export const helperModelSchema = z.object({ provider: text, model: text, endpoint: text, apiKey: text });

export const criticSettingsSchema = z.extend(helperModelSchema, {
  budgets: z.optional(z.partialRecord(z.enum(MODES), budgetSchema)),
});

export type HelperModel = z.infer<typeof helperModelSchema>;
