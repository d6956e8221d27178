import * as z from 'zod/mini';
import type { PreparedCall, Tool } from '../../agent/tool.ts';
import { encodingParameter } from '../parameters.ts';
import { targetOf } from '../target.ts';
import { edit } from './edits.ts';
import description from './patch-file.md';

const schema = z.object({
  filepath: z.string(),
  edits: z.array(edit).check(z.minLength(1, 'Give at least one edit')),
  encoding: encodingParameter,
});

export const patchFile: Tool<z.infer<typeof schema>> = {
  name: 'patch_file',
  action: 'Patch File',
  description,
  schema,

  async prepare({ filepath, ...request }, { workspace, seenFiles }): Promise<PreparedCall> {
    const { preparePatch } = await import('./patch.ts');
    const { holdingBackErrors } = await import('./change.ts');
    const target = targetOf(workspace, filepath);

    return holdingBackErrors(workspace, target, preparePatch(target, request, seenFiles));
  },
};
