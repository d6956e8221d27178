import * as z from 'zod/mini';
import type { PreparedCall, Tool } from '../../agent/tool.ts';
import { encodingParameter } from '../parameters.ts';
import { targetOf } from '../target.ts';
import description from './write-file.md';

const schema = z.object({ filepath: z.string(), content: z.string(), encoding: encodingParameter });

export const writeFile: Tool<z.infer<typeof schema>> = {
  name: 'write_file',
  action: 'Write File',
  description,
  schema,

  async prepare({ filepath, content, encoding }, { workspace }): Promise<PreparedCall> {
    const { prepareOverwrite } = await import('./overwrite.ts');
    const { holdingBackErrors } = await import('./change.ts');

    if (filepath.endsWith('/')) {
      throw new Error(`${filepath} names a directory. Give a file's path: its parents are created for you.`);
    }

    const target = targetOf(workspace, filepath);

    return holdingBackErrors(workspace, target, prepareOverwrite(target, content, encoding));
  },
};
