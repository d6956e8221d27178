import * as z from 'zod/mini';
import type { PreparedCall, Tool } from '../../agent/tool.ts';
import { optionalText } from '../parameters.ts';
import description from './tool.md';

const schema = z.object({ input: z.string(), cwd: optionalText() });

export const applyPatch: Tool<z.infer<typeof schema>> = {
  name: 'apply_patch',
  action: 'Patch File',
  description,
  schema,
  unlisted: ['cwd'],

  prepare: async (args, context): Promise<PreparedCall> =>
    (await import('./prepare.ts')).prepareSections(args, context),
};
