import * as z from 'zod/mini';

export const imageSettingsSchema = z.looseObject({});
