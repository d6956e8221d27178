import * as z from 'zod/mini';

export const languageServersSchema = z.looseObject({});
