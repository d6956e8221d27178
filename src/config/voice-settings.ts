import * as z from 'zod/mini';

export const voiceSettingsSchema = z.looseObject({});
