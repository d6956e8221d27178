import * as z from 'zod/mini';

/** The `imageGen` key of the settings. */
export const imageSettingsSchema = z.looseObject({
  enabled: z.optional(z.boolean()),
  baseUrl: z.optional(z.string()),
  model: z.optional(z.string()),
  realtimeProgress: z.optional(z.boolean()),
});

export type ImageSettings = z.infer<typeof imageSettingsSchema>;

export const IMAGE_DEFAULTS = { baseUrl: 'http://127.0.0.1:8000', model: 'sd35_medium' };
