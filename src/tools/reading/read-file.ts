import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import { encodingParameter, optionalCount } from '../parameters.ts';
import { targetOf } from '../target.ts';
import description from './read-file.md';

const schema = z.object({
  filepath: z.string(),
  offset: optionalCount().check(z.describe('First line, counting from 1')),
  limit: optionalCount().check(z.describe('Number of lines')),
  encoding: encodingParameter,
});

export const readFile: Tool<z.infer<typeof schema>> = {
  name: 'read_file',
  action: 'Read File',
  description,
  schema,

  async prepare({ filepath, ...request }, { workspace }): Promise<PreparedCall> {
    const target = targetOf(workspace, filepath);

    return {
      effects: [{ kind: 'read', path: target.path }],
      preview: { subject: target.name },
      async run({ signal }): Promise<ToolOutput> {
        const { readPage } = await import('./file-page.ts');

        target.confirmUnmoved();

        return readPage(target, request, signal);
      },
    };
  },
};
