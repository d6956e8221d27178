import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import { targetOf } from '../target.ts';
import description from './list-directory.md';

const schema = z.object({ directoryPath: z.string() });

export const listDirectory: Tool<z.infer<typeof schema>> = {
  name: 'list_directory',
  action: 'List Directory',
  description,
  schema,

  async prepare({ directoryPath }, { workspace }): Promise<PreparedCall> {
    const target = targetOf(workspace, directoryPath);

    return {
      effects: [{ kind: 'read', path: target.path }],
      preview: { subject: target.name },
      async run(): Promise<ToolOutput> {
        const { listingOf } = await import('./listing.ts');

        target.confirmUnmoved();

        return { text: await listingOf(target) };
      },
    };
  },
};
