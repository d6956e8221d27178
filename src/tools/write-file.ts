import * as z from 'zod/mini';
import type { PreparedCall, Tool } from '../agent/tool.ts';
import { targetOf } from './target.ts';
import description from './write-file.md';

const schema = z.object({ filepath: z.string(), content: z.string() });

export const writeFile: Tool<z.infer<typeof schema>> = {
  name: 'write_file',
  action: 'Write File',
  description,
  schema,

  async prepare({ filepath, content }, { workspace, seenFiles }): Promise<PreparedCall> {
    const { prepareOverwrite } = await import('./edit/overwrite.ts');

    if (filepath.endsWith('/')) {
      throw new Error(`${filepath} names a directory. Give a file's path: its parents are created for you.`);
    }

    return prepareOverwrite(targetOf(workspace, filepath), content, seenFiles);
  },
};
