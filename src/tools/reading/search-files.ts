import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import { encodingParameter, optionalCount, optionalFlag, optionalText } from '../parameters.ts';
import { targetOf } from '../target.ts';
import description from './search-files.md';

/** For the search tools of other agents, which are translated into this one. */
const unlisted = {
  before: optionalCount(),
  after: optionalCount(),
  counts: optionalFlag(),
  ignore_case: optionalFlag(),
  literal: optionalFlag(),
  multiline: optionalFlag(),
  only_matching: optionalFlag(),
  no_ignore: optionalFlag(),
  type: optionalText(),
  exclude: optionalText(),
  limit: optionalCount(),
  offset: optionalCount(),
  limit_per_file: optionalCount(),
};

const schema = z.object({
  directory: z.string().check(z.describe('A directory or one file; "." for the workspace')),
  pattern: z.string(),
  glob: optionalText().check(z.describe('Such as *.{ts,tsx} or src/**/*.py')),
  context: optionalCount().check(z.describe('Lines to show around each hit')),
  names_only: optionalFlag().check(z.describe('Only name the files that match')),
  encoding: encodingParameter,
  ...unlisted,
});

export const searchFiles: Tool<z.infer<typeof schema>> = {
  name: 'search_files',
  action: 'Search in',
  description,
  schema,
  unlisted: Object.keys(unlisted),

  async prepare({ directory, ...query }, { workspace }): Promise<PreparedCall> {
    const { pattern, glob } = query;
    const target = targetOf(workspace, directory);
    const subject = [target.name, glob && `(${glob})`, pattern && `for ${pattern.replaceAll('\n', '\\n')}`];

    return {
      effects: [{ kind: 'read', path: target.path }],
      preview: { subject: subject.filter(Boolean).join(' ') },
      async run({ signal }): Promise<ToolOutput> {
        const { search } = await import('./search.ts');

        target.confirmUnmoved();

        return search(workspace, target, query, signal);
      },
    };
  },
};
