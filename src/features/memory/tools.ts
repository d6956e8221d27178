import * as z from 'zod/mini';
import { type PreparedCall, type Tool, withoutEffects } from '../../agent/tool.ts';
import deleteDescription from './delete-memory.md';
import listDescription from './list-memory.md';
import saveDescription from './save-memory.md';
import type { MemoryFile } from './store.ts';

type MemoryStore = typeof import('./store.ts');

async function prepared(
  subject: string,
  work: (store: MemoryStore) => string | Promise<string>,
): Promise<PreparedCall> {
  return withoutEffects(subject, async () => ({ text: await work(await import('./store.ts')) }));
}

export function memoryTools(file: MemoryFile): Tool[] {
  const save: Tool<{ fact: string }> = {
    name: 'save_memory',
    action: 'Save Memory',
    description: saveDescription,
    schema: z.object({ fact: z.string() }),
    prepare: async ({ fact }): Promise<PreparedCall> => ({
      keepsArguments: true,
      ...(await prepared(fact.replace(/\s+/g, ' '), async ({ addMemory }) => {
        const { memory, isNew } = await addMemory(file, fact);

        return `${isNew ? 'Saved' : 'Already saved'} with the id ${memory.id}.`;
      })),
    }),
  };
  const list: Tool = {
    name: 'list_memory',
    action: 'List Memory',
    description: listDescription,
    schema: z.object({}),
    prepare: (): Promise<PreparedCall> =>
      prepared('', ({ listMemories }) => JSON.stringify(listMemories(file))),
  };
  const remove: Tool<{ id: string }> = {
    name: 'delete_memory',
    action: 'Delete Memory',
    description: deleteDescription,
    schema: z.object({ id: z.string() }),
    prepare: ({ id }): Promise<PreparedCall> =>
      prepared(id, async ({ deleteMemory }) => `Deleted: ${(await deleteMemory(file, id)).fact}`),
  };

  return [save, list, remove];
}
