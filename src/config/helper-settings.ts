/** The settings of the models that work beside the chat's own. */
import * as z from 'zod/mini';

const text = z.optional(z.string());

export const helperModelSchema = z.object({ provider: text, model: text, endpoint: text, apiKey: text });

export const criticSettingsSchema = z.extend(helperModelSchema, {});

export type HelperModel = z.infer<typeof helperModelSchema>;
