import * as z from 'zod/mini';

const text = z.optional(z.string());

export const voiceSettingsSchema = z.looseObject({ groqApiKey: text, model: text, baseUrl: text });

export type VoiceSettings = z.infer<typeof voiceSettingsSchema>;
