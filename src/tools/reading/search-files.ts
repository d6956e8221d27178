import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import { encodingParameter, optionalText } from '../parameters.ts';
import { targetOf } from '../target.ts';
import description from './search-files.md';

const schema = z.object({
  directory: z.string().check(z.describe('A directory or one file; "." for the workspace')),
  pattern: z.string(),
  glob: optionalText().check(z.describe('Such as *.{ts,tsx} or src/**/*.py')),
  encoding: encodingParameter,
});

export const searchFiles: Tool<z.infer<typeof schema>> = {
  name: 'search_files',
  action: 'Search in',
  description,
  schema,

  async prepare({ directory, pattern, glob, encoding }, { workspace }): Promise<PreparedCall> {
    const target = targetOf(workspace, directory);
    const subject = [target.name, glob && `(${glob})`, pattern && `for ${pattern.replaceAll('\n', '\\n')}`];

    return {
      effects: [{ kind: 'read', path: target.path }],
      preview: { subject: subject.filter(Boolean).join(' ') },
      async run({ signal }): Promise<ToolOutput> {
        const { search } = await import('./search.ts');

        target.confirmUnmoved();

        return search({ workspace, target, pattern, glob, encoding }, signal);
      },
    };
  },
};
