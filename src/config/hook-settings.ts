import * as z from 'zod/mini';

export const hookSettingsSchema = z.looseObject({});
